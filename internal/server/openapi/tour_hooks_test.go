package openapi_test

import (
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

func (x tour) hooks() {
	var hook api.NewHook
	hooks := "/rooms/" + x.room + "/hooks"
	x.ana.Call("POST", hooks, object{"name": "Door"}, &hook)
	answer, err := x.ana.HTTP.Post(hook.URL, "text/plain", strings.NewReader("ring"))
	require.NoError(x.t, err)
	require.NoError(x.t, answer.Body.Close())
	x.ana.Call("POST", "/admin/bots", object{"username": "relay"}, nil)
	x.ana.Call("PUT", "/admin/bots/relay/webhook", object{"url": x.push.URL}, nil)
	x.get(x.ana, hooks, "/admin/webhooks")
	x.ana.Call("DELETE", "/admin/bots/relay/webhook", nil, nil)
	x.ana.Call("DELETE", hooks+"/"+hook.HookID, nil, nil)
}

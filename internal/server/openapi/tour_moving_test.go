package openapi_test

import (
	"net/http"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
)

func (x tour) moving() {
	x.get(x.ana, "/admin/backup", "/rooms/"+x.room+"/export?tz=Asia/Tokyo&lang=ja")
	asAna := &websocket.DialOptions{HTTPClient: x.ana.HTTP, HTTPHeader: http.Header{"Authorization": {"Bearer " + x.ana.Token}}}
	socket, _, err := websocket.Dial(x.t.Context(), x.ana.URL+"/api/v1/imports", asAna) //nolint:bodyclose // Dial owns the answer's body.
	require.NoError(x.t, err)
	require.NoError(x.t, socket.CloseNow())
}

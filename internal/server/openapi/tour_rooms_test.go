package openapi_test

import (
	"encoding/json"

	"github.com/stretchr/testify/assert"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (x tour) socket() {
	socket := x.ben.Dial()
	say := func(on *rig.Socket, command object) {
		if command["version"] = 1; command["type"] != "ping" {
			command["roomId"] = x.room
		}
		data, _ := json.Marshal(command)
		assert.NoError(x.t, x.validate(data, "components", "schemas", "ClientFrame"), "%s", data)
		on.Send(command)
	}
	met := map[string]rig.Frame{}
	await := func(types ...string) {
		for _, wanted := range types {
			for met[wanted].Type == "" {
				frame := socket.AwaitFunc(wanted, func(rig.Frame) bool { return true })
				assert.NoError(x.t, x.validate([]byte(frame.Raw), "components", "schemas", "ServerFrame"), frame.Raw)
				met[frame.Type] = frame
			}
		}
	}
	say(socket, object{"type": "join"})
	say(socket, object{"type": "send", "clientMessageId": "a", "text": "hello", "sensitive": true})
	await("history", "joined", "ack", "message", "presence")
	target := met["ack"].MessageID
	say(socket, object{"type": "react", "clientMessageId": "b", "target": target, "emoji": "🍅", "on": true})
	say(socket, object{"type": "edit", "clientMessageId": "c", "target": target, "text": "hello again"})
	say(socket, object{"type": "delete", "clientMessageId": "d", "target": "missing"})
	await("react", "edit", "error")
	x.get(x.ben, "/rooms/"+x.room+"/messages/"+target)

	other := x.ana.Dial()
	say(other, object{"type": "join"})
	say(other, object{"type": "typing"})
	say(other, object{"type": "receipt", "state": "read", "seq": met["ack"].Seq})
	x.ana.Call("POST", "/rooms/"+x.room+"/events", object{"type": "delete", "clientMessageId": "e", "target": target}, nil)
	x.ana.Call("PUT", "/rooms/"+x.room+"/members/camera", object{"role": "member"}, nil)
	await("typing", "receipt", "delete", "member", "rooms")

	say(socket, object{"type": "resume", "epoch": met["history"].Epoch, "after": 0})
	say(socket, object{"type": "unsubscribe"})
	say(socket, object{"type": "ping"})
	await("left", "pong")
}

func (x tour) rooms() {
	room := "/rooms/" + x.room
	for range 2 {
		x.ana.Call("POST", "/rooms", object{"direct": "ben"}, nil)
	}
	x.ana.Call("PATCH", room, object{"name": "庭", "maxLevel": api.LevelSender, "retentionSeconds": 86400}, nil)
	x.ana.Call("POST", room+"/import", object{"source": "whatsapp", "messages": []object{{
		"position": 1, "author": "Mum", "time": "2019-05-31T23:30:00Z", "text": "old", "reactions": []object{{"emoji": "🍅", "count": 2}},
	}}}, nil)
	x.get(x.ben, room+"/import", room+"/gallery?timeZone=Asia/Tokyo", "/rooms?limit=1")
	x.get(x.ben, "/rooms", room, room+"/messages", room+"/messages?before=3&limit=1", room+"/messages?after=0&kind=image",
		"/search?q=tomatoes&limit=1&roomId="+x.room)
	x.ana.Call("DELETE", room+"/members/ben", nil, nil)
	x.get(x.ben, "/rooms?roomId="+x.room)
	assert.Equal(x.t, 404, x.ben.Do("GET", room, nil).Status)
	x.ana.Call("DELETE", room, nil, nil)
}

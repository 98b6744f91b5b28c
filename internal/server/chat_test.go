package server

var roomCalls = []call{
	{route: "GET /api/v1/rooms", want: signedIn},
	{route: "POST /api/v1/rooms", body: `{"name":"x"}`, want: signedIn},
	{route: "GET /api/v1/rooms/{roomId}", want: inTheRoom},
	{route: "PATCH /api/v1/rooms/{roomId}", body: `{"name":"x"}`, want: owners},
	{route: "DELETE /api/v1/rooms/{roomId}", want: owners},
	{route: "PUT /api/v1/rooms/{roomId}/members/{actorId}", body: `{"role":"owner"}`, want: owners},
	{route: "DELETE /api/v1/rooms/{roomId}/members/{actorId}", want: owners},
	{route: "POST /api/v1/rooms/{roomId}/events", body: `{"type":"send","clientMessageId":"k","text":"x"}`, want: inTheRoom},
	{route: "POST /api/v1/rooms/{roomId}/events", body: `{"type":"react","clientMessageId":"k","target":"{messageId}","emoji":"👍"}`, want: inTheRoom},
	{route: "POST /api/v1/rooms/{roomId}/events", body: `{"type":"delete","clientMessageId":"k","target":"{messageId}"}`, want: owners},
	{route: "POST /api/v1/rooms/{roomId}/events", body: `{"type":"edit","clientMessageId":"k","target":"{messageId}","text":"x"}`, want: "401 404 404 403 403 404"},
	{route: "POST /api/v1/rooms/{roomId}/events", body: `{"type":"send","clientMessageId":"k","attachments":["{ref}"]}`, want: "401 404 404 409 409 404"},
	{route: "GET /api/v1/rooms/{roomId}/messages", want: inTheRoom},
	{route: "GET /api/v1/rooms/{roomId}/messages/{messageId}", want: inTheRoom},
	{route: "GET /api/v1/rooms/{roomId}/gallery", want: inTheRoom},
	{route: "GET /api/v1/rooms/{roomId}/import", want: inTheRoom},
	{route: "POST /api/v1/rooms/{roomId}/import", body: `{"source":"x","messages":[]}`, want: owners},
	{route: "GET /api/v1/search", query: "?q=caption&roomId={roomId}", want: inTheRoom},
}

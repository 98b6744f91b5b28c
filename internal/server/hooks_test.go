package server

var hookCalls = []call{
	{route: "GET /api/v1/rooms/{roomId}/hooks", want: inTheRoom},
	{route: "POST /api/v1/rooms/{roomId}/hooks", body: `{"name":"x"}`, want: owners},
	{route: "DELETE /api/v1/rooms/{roomId}/hooks/{hookId}", want: owners},
	{route: "POST /hooks/{hookToken}", body: "no session stands in for the token", want: "404 404 404 404 404 404"},
	{route: "GET /api/v1/admin/webhooks", want: admins},
	{route: "PUT /api/v1/admin/bots/{actorId}/webhook", body: `{"url":"https://bot.example/"}`, want: admins},
	{route: "DELETE /api/v1/admin/bots/{actorId}/webhook", want: admins},
}

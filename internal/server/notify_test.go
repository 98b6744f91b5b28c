package server

var notificationCalls = []call{
	{route: "GET /api/v1/device", want: signedIn},
	{route: "PATCH /api/v1/device", body: `{"level":"none"}`, want: signedIn},
	{route: "PUT /api/v1/device/push", body: `{`, want: "401 400 400 400 400 400"},
	{route: "DELETE /api/v1/device/push", want: signedIn},
	{route: "POST /api/v1/device/push/test", want: signedIn},
	{route: "GET /api/v1/me/notifications", want: signedIn},
	{route: "GET /api/v1/me/quiet-hours", want: signedIn},
	{route: "PUT /api/v1/me/quiet-hours", body: `{"timeZone":"UTC","spans":[]}`, want: signedIn},
	{route: "GET /api/v1/rooms/{roomId}/notifications", want: inTheRoom},
	{route: "PUT /api/v1/rooms/{roomId}/notifications", body: `{"level":"none"}`, want: inTheRoom},
	{route: "GET /api/v1/notifications", want: signedIn},
	{route: "GET /api/v1/notifications", query: "?messageId={messageId}", want: inTheRoom},
	{route: "GET /api/v1/notifications/notice", query: "?messageId={messageId}", want: inTheRoom},
	{route: "POST /api/v1/notifications/what-if", body: `{"roomId":"{roomId}"}`, want: inTheRoom},
}

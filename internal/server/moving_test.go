package server

var movingCalls = []call{
	{route: "GET /api/v1/rooms/{roomId}/export", want: inTheRoom},
	{route: "GET /api/v1/imports", want: "401 400 400 400 400 400"}, // It is no socket's handshake.
	{route: "GET /api/v1/admin/backup", want: admins},
}

package server

var movingCalls = []call{
	{route: "GET /api/v1/admin/backup", want: admins},
}

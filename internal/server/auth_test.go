package server

var accountCalls = []call{
	{route: "POST /api/v1/sessions", body: `{`, want: "400 400 400 400 400 400"},
	{route: "POST /api/v1/accounts", body: `{"invitation":"guess","username":"new","password":"long enough"}`, want: "404 404 404 404 404 404"},
	{route: "POST /api/v1/invitations/check", body: `{"invitation":"guess"}`, want: "404 404 404 404 404 404"},
	{route: "DELETE /api/v1/sessions/current", want: signedIn},
	{route: "GET /api/v1/me", want: signedIn},
	{route: "PATCH /api/v1/me", body: `{"displayName":"x"}`, want: signedIn},
	{route: "PUT /api/v1/me/password", body: `{`, want: "401 400 400 400 400 400"},
	{route: "GET /api/v1/devices", want: signedIn},
	{route: "DELETE /api/v1/devices/{deviceId}", want: authors},
	{route: "GET /api/v1/people", want: signedIn},

	{route: "GET /api/v1/admin/invitations", want: admins},
	{route: "POST /api/v1/admin/invitations", want: admins},
	{route: "DELETE /api/v1/admin/invitations/{invitationId}", want: admins},
	{route: "GET /api/v1/admin/people", want: admins},
	{route: "PATCH /api/v1/admin/people/{actorId}", body: `{"admin":true}`, want: admins},
	{route: "PUT /api/v1/admin/people/{actorId}/password", body: `{"password":"long enough"}`, want: admins},
	{route: "POST /api/v1/admin/bots", body: `{"username":"new{bot}"}`, want: admins},
	{route: "POST /api/v1/admin/bots/{actorId}/token", want: admins},
	{route: "DELETE /api/v1/admin/bots/{actorId}/token", want: admins},
}

package server

const (
	// guessed is a secret that nobody was given.
	guessed = "404 404 404 404 404 404"
	// unproved lacks a fresh proof of identity.
	unproved = "401 403 403 403 403 403"
	// noPasskeys is all that a server at a bare address says.
	noPasskeys = "409 409 409 409 409 409"
)

var accountCalls = []call{
	{route: "GET /api/v1/sign-in", want: anyone},
	{route: "POST /api/v1/sessions", body: `{`, want: "400 400 400 400 400 400"},
	{route: "POST /api/v1/passkeys/challenge", want: noPasskeys},
	{route: "POST /api/v1/oidc/start", want: guessed},
	{route: "POST /api/v1/oidc/finish", body: `{"state":"guess","code":"guess"}`, want: "403 403 403 403 403 403"},
	{route: "POST /api/v1/resets/check", body: `{"reset":"guess"}`, want: guessed},
	{route: "POST /api/v1/resets", body: `{"reset":"guess","password":"long enough"}`, want: guessed},
	{route: "POST /api/v1/device-codes/claim", body: `{"code":"guess"}`, want: guessed},
	{route: "POST /api/v1/device-codes/collect", body: `{"claim":"guess"}`, want: guessed},
	{route: "DELETE /api/v1/sessions/current", want: signedIn},

	{route: "POST /api/v1/accounts", body: `{"invitation":"guess","username":"new","password":"long enough"}`, want: guessed},
	{route: "POST /api/v1/invitations/check", body: `{"invitation":"guess"}`, want: guessed},
	{route: "POST /api/v1/invitations/username", body: `{"invitation":"guess"}`, want: guessed},
	{route: "POST /api/v1/invitations/passkey", body: `{"invitation":"guess","username":"new"}`, want: guessed},
	{route: "POST /api/v1/invitations/accept", body: `{"invitation":"guess"}`, want: "401 404 404 404 404 404"},
	{route: "GET /api/v1/rooms/{roomId}/invitations", want: owners},
	{route: "POST /api/v1/rooms/{roomId}/invitations", want: owners},
	{route: "DELETE /api/v1/rooms/{roomId}/invitations/{invitationId}", want: owners},
	{route: "POST /api/v1/qr", body: `{"url":"https://example.net/"}`, want: "401 400 400 400 400 400"},

	{route: "GET /api/v1/me", want: signedIn},
	{route: "PATCH /api/v1/me", body: `{"displayName":"x"}`, want: signedIn},
	{route: "DELETE /api/v1/me", body: `{"messages":"keep"}`, want: unproved},
	{route: "GET /api/v1/me/export", want: unproved},
	{route: "POST /api/v1/me/proof", want: unproved},
	{route: "GET /api/v1/me/credentials", want: signedIn},
	{route: "PUT /api/v1/me/password", body: `{`, want: "401 400 400 400 400 400"},
	{route: "DELETE /api/v1/me/password", want: unproved},
	{route: "POST /api/v1/me/passkeys/options", want: unproved},
	{route: "POST /api/v1/me/passkeys", want: unproved},
	{route: "DELETE /api/v1/me/passkeys/{passkeyId}", want: unproved},
	{route: "DELETE /api/v1/me/provider", want: unproved},
	{route: "DELETE /api/v1/me/resets", want: signedIn},
	{route: "POST /api/v1/me/device-code", want: signedIn},
	{route: "GET /api/v1/me/device-code", want: signedIn},
	{route: "DELETE /api/v1/me/device-code", want: signedIn},
	{route: "POST /api/v1/me/device-code/confirm", want: "401 404 404 404 404 404"},
	{route: "GET /api/v1/devices", want: signedIn},
	{route: "PATCH /api/v1/devices/{deviceId}", body: `{"name":"x"}`, want: authors},
	{route: "DELETE /api/v1/devices/{deviceId}", want: authors},
	{route: "GET /api/v1/people", want: signedIn},

	{route: "GET /api/v1/admin/settings", want: admins},
	{route: "PATCH /api/v1/admin/settings", want: admins},
	{route: "GET /api/v1/admin/invitations", want: admins},
	{route: "POST /api/v1/admin/invitations", want: admins},
	{route: "DELETE /api/v1/admin/invitations/{invitationId}", want: admins},
	{route: "GET /api/v1/admin/people", want: admins},
	{route: "PATCH /api/v1/admin/people/{actorId}", body: `{"admin":true}`, want: admins},
	{route: "DELETE /api/v1/admin/people/{actorId}", want: "401 403 403 403 403 400"},
	{route: "PUT /api/v1/admin/people/{actorId}/password", body: `{"password":"long enough"}`, want: admins},
	{route: "POST /api/v1/admin/people/{actorId}/reset-link", want: admins},
	{route: "POST /api/v1/admin/bots", body: `{"username":"new{bot}"}`, want: admins},
	{route: "POST /api/v1/admin/bots/{actorId}/token", want: admins},
	{route: "DELETE /api/v1/admin/bots/{actorId}/token", want: admins},
}

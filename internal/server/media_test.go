package server

import "github.com/hagaki/hagaki/internal/test/rig"

var mediaCalls = []call{
	{route: "POST /api/v1/media", body: string(rig.Noise(4, 1)), want: signedIn},
	{route: "GET /api/v1/media/{ref}", want: inTheRoom},
	{route: "GET /api/v1/media/{ref}", query: "?size=tiny", want: inTheRoom},
	{route: "HEAD /api/v1/media/{ref}", want: inTheRoom},
	{route: "DELETE /api/v1/media/{ref}", want: authors},
	{route: "GET /api/v1/admin/storage", want: admins},
}

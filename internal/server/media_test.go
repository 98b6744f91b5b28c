package server

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/authtest"
	"github.com/hagaki/hagaki/internal/test/dbtest"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// These calls carry no tus header. That an upload's URL is its owner's alone is tested in package media.
const withoutTus = "401 412 412 412 412 412"

var mediaCalls = []call{
	{route: "POST /api/v1/media", body: string(rig.Noise(4, 1)), want: signedIn},
	{route: "GET /api/v1/media/limits", want: signedIn},
	{route: "GET /api/v1/media/{ref}", want: inTheRoom},
	{route: "GET /api/v1/media/{ref}", query: "?size=tiny", want: inTheRoom},
	{route: "HEAD /api/v1/media/{ref}", want: inTheRoom},
	{route: "DELETE /api/v1/media/{ref}", want: authors},
	{route: "GET /api/v1/media/{ref}/info", want: inTheRoom},
	{route: "POST /api/v1/media/{ref}/copy", want: inTheRoom},
	{route: "PUT /api/v1/media/{ref}/poster", want: authors},
	{route: "OPTIONS /api/v1/uploads", want: signedIn},
	{route: "POST /api/v1/uploads", want: withoutTus},
	{route: "HEAD /api/v1/uploads/{token}", want: withoutTus},
	{route: "PATCH /api/v1/uploads/{token}", want: withoutTus},
	{route: "DELETE /api/v1/uploads/{token}", want: withoutTus},
	{route: "POST /api/v1/uploads/{token}", want: "401 400 400 400 400 400"},
	{route: "POST /api/v1/uploads/{token}/finish", want: authors},
	{route: "POST /api/v1/archives", body: `{"refs":["{ref}"]}`, want: inTheRoom},
	{route: "GET /api/v1/archives/{archiveId}", want: authors},
	{route: "GET /api/v1/pictures", want: signedIn},
	// The reference is of a sent picture, so 409 follows the permission check.
	{route: "PUT /api/v1/people/{actorId}/picture", body: `{"ref":"{ref}"}`, want: "401 403 403 403 403 409"},
	{route: "DELETE /api/v1/people/{actorId}/picture", want: admins},
	{route: "PUT /api/v1/rooms/{roomId}/picture", body: `{"ref":"{ref}"}`, want: "401 404 404 403 409 404"},
	{route: "DELETE /api/v1/rooms/{roomId}/picture", want: owners},
	{route: "GET /api/v1/admin/storage", want: admins},
}

func suggestedName(t *testing.T, response rig.Response) string {
	_, parameters, err := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	require.NoError(t, err)
	return parameters["filename"]
}

func unzip(t *testing.T, data []byte) map[string]string {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		require.NoError(t, err)
		files[entry.Name] = string(content)
	}
	return files
}

func TestDownloadsAndArchivesAreNamedByRoomAndDate(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		t.Parallel()
		s := start(t, cfg, "")
		ana, ben := s.signIn(t, "ana", authtest.Person), s.signIn(t, "ben", authtest.Person)
		room := ana.CreateRoom("../京都: day 1", ben)
		var file api.Upload
		ben.Call("POST", "/media?as=file&name=plan%3F.txt", []byte("walk"), &file)
		first, second, deleted := ben.Upload(rig.Noise(200, 1)).Ref, ben.Upload(rig.Noise(8, 2)).Ref, ben.Upload(rig.Noise(8, 3)).Ref
		ben.Send(room, "album", "", first, second, file.Ref)
		tokyo, err := time.LoadLocation("Asia/Tokyo")
		require.NoError(t, err)
		messages := ben.Messages(room)
		sent := messages[len(messages)-1].Time.In(tokyo)
		stem := "_京都_ day 1 " + sent.Format("2006-01-02 15.04.05")
		photo := ben.Do("GET", "/media/"+first+"?tz=Asia/Tokyo", nil)
		assert.Equal(t, stem+".png", suggestedName(t, photo))

		message := ben.Send(room, "gone", "", deleted).MessageID
		var archive struct {
			URL, Name string
			Count     int
		}
		refs := []string{ana.Upload(rig.Noise(8, 4)).Ref, first, second, first, file.Ref, deleted}
		ben.Call("POST", "/archives", map[string]any{"refs": refs, "timeZone": "Asia/Tokyo"}, &archive)
		assert.Equal(t, 4, archive.Count, "not ana's unsent picture")
		ben.Call("POST", "/rooms/"+room+"/events", api.Command{Version: api.Version, Type: "delete", ClientMessageID: "d", Target: message}, nil)
		assert.Equal(t, 404, ana.Get(archive.URL).Status)
		download := ben.Get(archive.URL)
		assert.Equal(t, "_京都_ day 1 "+sent.Format(time.DateOnly)+".zip", suggestedName(t, download))
		assert.Equal(t, map[string]string{
			stem + ".png": string(photo.Body), stem + " (2).png": string(ben.Do("GET", "/media/"+second, nil).Body), "plan_.txt": "walk",
		}, unzip(t, download.Body))

		require.NoError(t, os.Remove(filepath.Join(cfg.Dir, "shelf", second[:2], second+".original")))
		_, err = ben.Fetch(t.Context(), "GET", archive.URL, nil)
		require.Error(t, err, "half an archive is not passed off as whole")

		ana.Call("DELETE", "/rooms/"+room+"/members/ben", nil, nil)
		assert.Equal(t, 404, ben.Get(archive.URL).Status)
		_, err = s.media.Info(t.Context(), "ben", file.Ref)
		require.NoError(t, err, "what he sent is still his to export")
		_, err = s.media.Open(t.Context(), "ben", refs[0], "")
		require.ErrorIs(t, err, &api.Error{Code: api.CodeNotFound})
	})
}

func TestPicturesOfPeopleAndRooms(t *testing.T) {
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		t.Parallel()
		s := start(t, cfg, "")
		ana, ben, cy := s.signIn(t, "ana", authtest.Person), s.signIn(t, "ben", authtest.Person), s.signIn(t, "cy", authtest.Person)
		room := ana.CreateRoom("trip", ben)
		type pictures struct{ People, Rooms map[string]string }
		seenBy := func(who *rig.Client) (seen pictures) {
			who.Call("GET", "/pictures", nil, &seen)
			return seen
		}
		status := func(who *rig.Client, ref string) int { return who.Do("GET", "/media/"+ref+"?size=tiny", nil).Status }
		set := func(path string) string {
			ref := ana.Upload(rig.Noise(8, 1)).Ref
			for range 2 { // as after a lost answer
				ana.Call("PUT", path+"/picture", map[string]string{"ref": ref}, nil)
			}
			return ref
		}

		socket := ben.Dial()
		socket.Join(room)
		old := set("/people/ana")
		socket.Await("person")
		face, view := set("/people/ana"), set("/rooms/"+room)
		socket.Await("rooms")
		assert.Equal(t, pictures{map[string]string{"ana": face}, map[string]string{room: view}}, seenBy(ben))
		assert.Equal(t, pictures{map[string]string{"ana": face}, map[string]string{}}, seenBy(cy))
		assert.Equal(t, []int{404, 200, 200, 404}, []int{status(ana, old), status(cy, face), status(ben, view), status(cy, view)})

		var file api.Upload
		ana.Call("POST", "/media?as=file", []byte("<svg/>"), &file)
		assert.Equal(t, "not_a_picture", ana.Do("PUT", "/people/ana/picture", map[string]string{"ref": file.Ref}).Failure().Reason)
		assert.Equal(t, 409, ben.Do("PUT", "/people/ben/picture", map[string]string{"ref": face}).Status)

		ana.Call("DELETE", "/people/ana/picture", nil, nil)
		ana.Call("DELETE", "/rooms/"+room, nil, nil)
		ana.Call("DELETE", "/media/"+file.Ref, nil, nil)
		rig.Until(t, "the shelf is empty", func() bool {
			objects, err := filepath.Glob(filepath.Join(cfg.Dir, "shelf", "*", "*"))
			return err == nil && len(objects) == 0
		})
	})
}

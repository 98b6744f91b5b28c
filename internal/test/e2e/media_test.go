package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestImageBytesAreInTheBucketAndNotInTheDatabase(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(testenv.T) string{"sqlite": func(testenv.T) string { return "" }, "postgres": testenv.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := storage{t: t, data: t.TempDir(), database: database(t), s3: testenv.MinIO(t)}
			ana := rig.Start(t, s.flags()...).Person("ana")
			upload := ana.Upload(rig.Photo(t, "jpeg_12mp_gps_422_samsung_trailer.jpg"))
			ana.Send(ana.CreateRoom("trip"), "key", "at the ticket gate", upload.Ref)

			objects, database := s.objects(), s.outsideShelf()
			assert.NotEmpty(t, holding(database, []byte("at the ticket gate")), "the search can find what is there")
			for _, size := range []string{"", "thumb", "tiny"} {
				image := ana.Do("GET", "/media/"+upload.Ref+"?size="+size, nil).Body
				assert.Len(t, holding(objects, image), 1, size)
				piece := image[len(image)/2:][:33]
				for _, form := range []string{string(piece), hex.EncodeToString(piece), base64.StdEncoding.EncodeToString(image[len(image)/6*3:][:33])} {
					assert.Empty(t, holding(database, []byte(form)), size)
				}
			}
			assert.NoDirExists(t, filepath.Join(s.data, "shelf"))
		})
	}
}

func TestOnlyPresentMembersGetAnImage(t *testing.T) {
	eachStorage(t, func(t *testing.T, s storage) {
		node := rig.Start(t, s.flags()...)
		ana, removed, admin := node.Person("ana"), node.Person("ben"), node.Person("cy", "--admin")
		room := ana.CreateRoom("trip", removed)
		// The image is the removed member's own, which is the hardest case.
		ref := removed.Upload(rig.Noise(300, 1)).Ref
		removed.Send(room, "key", "", ref)
		epoch := removed.Messages(room)[0].Epoch
		etags := map[string]string{}
		for _, size := range []string{"", "display", "thumb", "tiny"} {
			etags["/media/"+ref+"?size="+size] = removed.Do("GET", "/media/"+ref+"?size="+size, nil).Header.Get("ETag")
		}
		ana.Call("DELETE", "/rooms/"+room+"/members/ben", nil, nil)

		for path, etag := range etags {
			for _, try := range []struct {
				method, header, value string
				member                int
			}{
				{"GET", "Accept", "*/*", 200}, {"HEAD", "Accept", "*/*", 200},
				{"GET", "Range", "bytes=0-9", 206}, {"GET", "If-None-Match", etag, 304}, {"GET", "If-None-Match", "*", 304},
			} {
				for client, want := range map[*rig.Client]int{ana: try.member, removed: 404, admin: 404, rig.Stranger(t, node.URL): 401} {
					client = client.On(node.URL)
					client.Header.Set(try.header, try.value)
					response := client.Do(try.method, path, nil)
					require.Equal(t, want, response.Status, "%s: %s %v", client.ActorID, path, try)
					assert.Equal(t, want < 400, response.Header.Get("ETag") == etag)
				}
			}
		}
		for _, outsider := range []*rig.Client{removed, admin} {
			socket := outsider.Dial()
			socket.Send(api.Command{Version: api.Version, Type: "resume", RoomID: room, Epoch: epoch})
			assert.Equal(t, api.CodeNotFound, socket.Await("error").Code)

			own := outsider.CreateRoom("own")
			response := outsider.Do("POST", "/rooms/"+own+"/events", rig.SendCommand(own, "key", "", ref))
			assert.Equal(t, api.CodeAttachmentUnavailable, response.Failure().Code)
			assert.Equal(t, 404, outsider.Do("GET", "/media/"+ref, nil).Status)
		}
	})
}

func TestDeletingAMessageOrARoomOrOutlivingRetentionRemovesImages(t *testing.T) {
	eachStorage(t, func(t *testing.T, s storage) {
		ana := rig.Start(t, s.flags()...).Person("ana")
		send := func() (room, messageID, ref string) {
			room, ref = ana.CreateRoom("trip"), ana.Upload(rig.Noise(32, 1)).Ref
			return room, ana.Send(room, "key", "", ref).MessageID, ref
		}
		_, _, kept := send()

		room, messageID, ref := send()
		deleteMessage(ana, room, messageID)
		assert.Equal(t, 404, ana.Do("GET", "/media/"+ref, nil).Status)

		room, _, ref = send()
		ana.Call("DELETE", "/rooms/"+room, nil, nil)
		assert.Equal(t, 404, ana.Do("GET", "/media/"+ref, nil).Status)

		room, _, _ = send()
		ana.Call("PATCH", "/rooms/"+room, map[string]int{"retentionSeconds": 1}, nil)
		s.awaitShelved(kept)
	})
}

// plant puts marker in a comment, an XMP packet and an unknown segment of a JPEG, and after its end.
func plant(jpeg []byte, marker string) []byte {
	segment := func(kind byte, content string) []byte {
		return append(binary.BigEndian.AppendUint16([]byte{0xFF, kind}, uint16(len(content)+2)), content...)
	}
	xmp := "http://ns.adobe.com/xap/1.0/\x00<x:xmpmeta><dc:creator>" + marker + "</dc:creator></x:xmpmeta>"
	return slices.Concat(jpeg[:2], segment(0xFE, marker), segment(0xE1, xmp), segment(0xEB, marker), jpeg[2:], []byte(marker))
}

func postForm(t *testing.T, c *rig.Client, path, fileName string, file []byte) rig.Response {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	require.NoError(t, form.WriteField("clientMessageId", "form"))
	part, err := form.CreateFormFile("file", fileName)
	require.NoError(t, err)
	_, err = part.Write(file)
	require.NoError(t, errors.Join(err, form.Close()))
	c = c.On(c.URL)
	c.Header.Set("Content-Type", form.FormDataContentType())
	return c.Do("POST", path, body.Bytes())
}

func TestMetadataAndFileNamesAreKeptNowhere(t *testing.T) {
	const marker, fileName, camera = "planted-marker", "private-file-name", "COOLPIX"
	eachStorage(t, func(t *testing.T, s storage) {
		node := rig.Start(t, s.flags("--log-level", "debug")...)
		ana := node.Person("ana")
		room := ana.CreateRoom("trip")
		photo := plant(rig.Photo(t, "jpeg_gps_exif_makernote_thumbnail.jpg"), marker)
		require.Contains(t, string(photo), camera)

		named := ana.On(node.URL)
		named.Header.Set("Content-Disposition", `attachment; filename="`+fileName+`.jpg"`)
		raw := named.Upload(photo)
		assert.Contains(t, raw.Removed, "location")
		var formed api.Upload
		require.NoError(t, json.Unmarshal(postForm(t, ana, "/media", fileName+".jpg", photo).Body, &formed))
		ana.Send(room, "key", "", raw.Ref, formed.Ref)
		events := "/rooms/" + room + "/events"
		assert.Equal(t, 415, postForm(t, ana, events, fileName+".jpg", photo[:len(photo)/2]).Status)
		assert.Equal(t, 201, postForm(t, ana, events, fileName+".jpg", photo).Status)
		download := ana.Do("GET", "/media/"+formed.Ref, nil)

		// The server dies with half of a further upload in its hands.
		body, sender := io.Pipe()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, node.URL+"/api/v1/media", body)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+ana.Token)
		var uploading sync.WaitGroup
		uploading.Go(func() {
			_, err := ana.HTTP.Do(request)
			assert.Error(t, err)
		})
		// More than the socket's buffers hold, so the server has spooled the start.
		_, err = sender.Write(append(photo, make([]byte, 32<<20)...))
		require.NoError(t, err)
		node.Kill()
		require.NoError(t, sender.Close())
		uploading.Wait()

		require.Len(t, s.shelved(), 3)
		everything := s.objects()
		maps.Copy(everything, s.outsideShelf())
		everything["log"], everything["headers"] = []byte(node.Output()), fmt.Append(nil, download.Header)
		require.Contains(t, node.Output(), "/media", "requests are being logged")
		for _, secret := range []string{marker, fileName, camera} {
			assert.Empty(t, holding(everything, []byte(secret)), secret)
		}
	})
}

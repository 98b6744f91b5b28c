package openapi_test

import (
	"bytes"
	"mime/multipart"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (x tour) media() {
	image := "/media/" + x.ana.Upload(rig.Noise(8, 2)).Ref
	x.get(x.ana, image+"?size=thumb", image+"?tz=Asia/Tokyo", image+"/info", "/media/limits", "/admin/storage")
	var archive struct{ URL string }
	x.ana.Call("POST", "/archives", map[string]any{"refs": []string{path.Base(image)}, "timeZone": "UTC"}, &archive)
	x.ana.Get(archive.URL)
	for _, picture := range []string{"/people/ana/picture", "/rooms/" + x.room + "/picture"} {
		var copied api.Upload
		x.ana.Call("POST", image+"/copy", nil, &copied)
		x.ana.Call("PUT", picture, map[string]string{"ref": copied.Ref}, nil)
		x.get(x.ana, "/pictures")
		x.ana.Call("DELETE", picture, nil, nil)
	}
	x.ana.Call("POST", "/media?as=file&name=notes.txt", []byte("notes"), nil)
	x.resumableUpload()

	whole := x.ana.Do("HEAD", image, nil)
	for name, value := range map[string]string{"Range": "bytes=0-9", "If-None-Match": whole.Header.Get("Etag")} {
		asking := x.ana.On(x.ana.URL)
		asking.Header.Set(name, value)
		asking.Do("GET", image, nil)
	}
	x.ana.Call("DELETE", image, nil, nil)
	assert.Equal(x.t, 415, x.ana.Do("POST", "/media", []byte("not an image at all")).Status)

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "bed.png")
	_, _ = file.Write(rig.Noise(8, 3))
	require.NoError(x.t, form.Close())
	curl := x.ana.On(x.ana.URL)
	curl.Header.Set("Content-Type", form.FormDataContentType())
	curl.Header.Set("Idempotency-Key", "form")
	for _, route := range []string{"/media", "/rooms/" + x.room + "/events", "/rooms/" + x.room + "/events"} {
		curl.Call("POST", route, body.Bytes(), nil)
	}
}

func (x tour) resumableUpload() {
	video, err := os.ReadFile("testdata/grey.mp4")
	require.NoError(x.t, err)
	tus := x.ana.On(x.ana.URL)
	for name, value := range map[string]string{
		"Tus-Resumable": "1.0.0", "Upload-Length": strconv.Itoa(len(video)), "Upload-Offset": "0", "Content-Type": "application/offset+octet-stream",
	} {
		tus.Header.Set(name, value)
	}
	start := func() string {
		return strings.TrimPrefix(tus.Do("POST", "/uploads", nil).Header.Get("Location"), "/api/v1")
	}
	tus.Call("OPTIONS", "/uploads", nil, nil)
	tus.Call("DELETE", start(), nil, nil)

	upload, finished := start(), api.Upload{}
	tus.Call("HEAD", upload, nil, nil)
	tus.Call("PATCH", upload, video, nil)
	tus.Call("POST", upload+"/finish", nil, &finished)
	x.ana.Call("PUT", "/media/"+finished.Ref+"/poster", rig.Noise(8, 4), nil)
	x.get(x.ana, "/media/"+finished.Ref+"/info")
	for _, method := range []string{"HEAD", "DELETE"} {
		tus.Header.Set("X-HTTP-Method-Override", method)
		tus.Call("POST", upload, nil, nil)
	}
}

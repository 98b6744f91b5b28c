package openapi_test

import (
	"bytes"
	"mime/multipart"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
)

func (x tour) media() {
	image := "/media/" + x.ana.Upload(rig.Noise(8, 2)).Ref
	x.get(x.ana, image+"?size=thumb", "/admin/storage")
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
	for _, path := range []string{"/media", "/rooms/" + x.room + "/events", "/rooms/" + x.room + "/events"} {
		curl.Call("POST", path, body.Bytes(), nil)
	}
}

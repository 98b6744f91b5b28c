package media

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (f *fixture) get(method, path string, header ...string) rig.Response {
	f.t.Helper()
	client := f.as("ana")
	for i := 0; i < len(header); i += 2 {
		client.Header.Set(header[i], header[i+1])
	}
	response := client.Do(method, "/media/"+path, nil)
	assert.Equal(f.t, "private, no-cache", response.Header.Get("Cache-Control"))
	assert.Equal(f.t, "nosniff", response.Header.Get("X-Content-Type-Options"))
	assert.Contains(f.t, response.Header.Get("Content-Security-Policy"), "sandbox")
	return response
}

func TestAReferenceIsNoPermission(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ref := f.upload("ana")
		unknown := f.as("ben").Do("GET", "/media/unknown", nil)
		readers := func() (names []string) {
			for _, name := range []string{"ana", "ben", "admin"} {
				response := f.as(name).Do("GET", "/media/"+ref, nil)
				assert.Equal(t, response.Status, f.as(name).Do("GET", "/media/"+ref+"/info", nil).Status)
				if response.Status == http.StatusOK {
					names = append(names, name)
				} else {
					assert.Equal(t, unknown.Status, response.Status)
					assert.Equal(t, unknown.Body, response.Body)
				}
			}
			return names
		}
		f.admit("ana", "room")
		f.admit("ben", "room")
		assert.Equal(t, []string{"ana"}, readers(), "unsent")

		_, err := f.claim("ana", "room", "m", ref)
		require.NoError(t, err)
		assert.Equal(t, []string{"ana", "ben"}, readers(), "sent")

		f.exec(`DELETE FROM members WHERE actor_id = 'ana'`)
		assert.Equal(t, []string{"ben"}, readers(), "its uploader left")

		f.release("m")
		assert.Empty(t, readers(), "deleted")
	})
}

func TestEachSizeIsServed(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		upload := f.as("ana").Upload(rig.Noise(300, 1))
		original := f.get("GET", upload.Ref)
		assert.Len(t, original.Body, int(upload.Bytes))
		config, err := png.DecodeConfig(bytes.NewReader(original.Body))
		require.NoError(t, err)
		assert.Equal(t, 300, config.Width)
		assert.Equal(t, "inline; filename=hagaki-"+upload.Ref[:8]+".png", original.Header.Get("Content-Disposition"))

		display, tiny := f.get("GET", upload.Ref+"?size=display"), f.get("GET", upload.Ref+"?size=tiny")
		assert.Equal(t, original.Body, display.Body, "a PNG shows in any browser as it is")
		assert.NotEqual(t, original.Header.Get("ETag"), tiny.Header.Get("ETag"))
		for _, response := range []rig.Response{original, tiny, f.get("GET", upload.Ref+"?size=thumb")} {
			assert.Equal(t, http.DetectContentType(response.Body), response.Header.Get("Content-Type"))
		}
		refused(t, f.get("GET", upload.Ref+"?size=huge"), 400, api.CodeInvalid, "display, thumb or tiny")
		for _, ref := range []string{"%00", "%ff", "..%2f..%2fhagaki.db"} {
			refused(t, f.get("GET", ref), 404, api.CodeNotFound, "no such attachment")
		}
	})
}

func TestRangesAndConditions(t *testing.T) {
	f := onSQLite(t, Config{})
	ref := f.upload("ana")
	whole := f.get("GET", ref)
	etag, size := whole.Header.Get("ETag"), len(whole.Body)

	for span, want := range map[string][]byte{"0-9": whole.Body[:10], "10-": whole.Body[10:], "-7": whole.Body[size-7:], "5-99999": whole.Body[5:]} {
		part := f.get("GET", ref, "Range", "bytes="+span, "If-Range", etag)
		assert.Equal(t, 206, part.Status, span)
		assert.Equal(t, want, part.Body, span)
	}
	assert.Equal(t, fmt.Sprintf("bytes 3-4/%d", size), f.get("GET", ref, "Range", "bytes=3-4").Header.Get("Content-Range"))
	assert.Equal(t, whole.Body, f.get("GET", ref, "Range", "bytes=0-1,4-5").Body)
	assert.Equal(t, whole.Body, f.get("GET", ref, "Range", "bytes=0-1", "If-Range", `"other"`).Body)
	past := f.get("GET", ref, "Range", "bytes=99999-")
	refused(t, past, 416, api.CodeInvalid, "Range")
	assert.Equal(t, fmt.Sprintf("bytes */%d", size), past.Header.Get("Content-Range"))

	f.faulty.stop()
	assert.Equal(t, 304, f.get("GET", ref, "If-None-Match", etag).Status)
	head := f.get("HEAD", ref)
	assert.Equal(t, 200, head.Status)
	assert.Equal(t, fmt.Sprint(size), head.Header.Get("Content-Length"))
	down := f.get("GET", ref, "Range", "bytes=3-4")
	refused(t, down, 503, api.CodeUnavailable, "Try again")
	assert.True(t, down.Failure().Retryable)
	assert.Empty(t, down.Header.Get("ETag"), "or a cache would keep the failure as the image")
}

func TestADamagedObjectIsNeverPassedOffAsWhole(t *testing.T) {
	f := onSQLite(t, Config{})
	ref := f.upload("ana")
	path := filepath.Join(f.dir, "shelf", ref[:2], ref+".original")
	require.NoError(t, os.Truncate(path, 100))
	_, err := f.as("ana").Fetch(t.Context(), "GET", "/api/v1/media/"+ref, nil)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	exported, err := f.Open(t.Context(), "ana", ref, "")
	require.NoError(t, err)
	defer exported.Close()
	_, err = io.ReadAll(exported)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	require.NoError(t, os.Remove(path))
	refused(t, f.get("GET", ref), 503, api.CodeUnavailable, "")
}

func TestACopyOutlivesItsOriginal(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ben := f.as("ben")
		picture := f.send("room", "m")
		file := uploaded(t, f.as("ana").Do("POST", "/media?as=file&name=notes.txt", []byte("notes"))).Ref
		refused(t, ben.Do("POST", "/media/"+picture+"/copy", nil), 404, api.CodeNotFound, "no such attachment")
		_, err := f.claim("ana", "room", "m", file)
		require.NoError(t, err)
		f.admit("ben", "room")
		tiny := ben.Do("GET", "/media/"+picture+"?size=tiny", nil).Body

		copies := []api.Upload{uploaded(t, ben.Do("POST", "/media/"+picture+"/copy", nil)), uploaded(t, ben.Do("POST", "/media/"+file+"/copy", nil))}
		assert.Equal(t, 24, copies[0].Width)
		assert.Equal(t, "notes.txt", copies[1].Name)
		f.admit("ben", "other")
		_, err = f.claim("ben", "other", "forwarded", copies[0].Ref, copies[1].Ref)
		require.NoError(t, err)
		f.release("m")
		f.sweepNow()

		f.holdsOnly(copies[0].Ref, copies[1].Ref)
		assert.Equal(t, tiny, ben.Do("GET", "/media/"+copies[0].Ref+"?size=tiny", nil).Body)
		assert.Equal(t, "notes", string(ben.Do("GET", "/media/"+copies[1].Ref, nil).Body))
		assert.Equal(t, 404, f.as("ana").Do("GET", "/media/"+copies[0].Ref, nil).Status, "she is not in the other room")

		f.limits.quota = 1
		refusedFor(t, ben.Do("POST", "/media/"+copies[1].Ref+"/copy", nil), 413, "quota_full", 1)
	})
}

package media

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func (f *fixture) tus(actorID, method, path string, body []byte, header ...string) rig.Response {
	f.t.Helper()
	client := f.as(actorID)
	client.Header.Set("Tus-Resumable", "1.0.0")
	client.Header.Set("Content-Type", "application/offset+octet-stream")
	for pair := range slices.Chunk(header, 2) {
		client.Header.Set(pair[0], pair[1])
	}
	return client.Do(method, path, body)
}

// metadataFor sends as a file whatever has a name.
func metadataFor(name string) string {
	if name == "" {
		return ""
	}
	return "as ZmlsZQ==,filename " + base64.StdEncoding.EncodeToString([]byte(name))
}

func (f *fixture) tryToBegin(length int, name string) rig.Response {
	f.t.Helper()
	return f.tus("ana", "POST", "/uploads", nil, "Upload-Length", strconv.Itoa(length), "Upload-Metadata", metadataFor(name))
}

// begin returns the path of a new upload of ana's.
func (f *fixture) begin(length int, name string) string {
	f.t.Helper()
	response := f.tryToBegin(length, name)
	require.Equal(f.t, 201, response.Status, "%s", response.Body)
	return strings.TrimPrefix(response.Header.Get("Location"), "/api/v1")
}

func (f *fixture) patch(path string, offset int, data []byte) rig.Response {
	f.t.Helper()
	return f.tus("ana", "PATCH", path, data, "Upload-Offset", strconv.Itoa(offset))
}

func (f *fixture) offset(path string) int {
	f.t.Helper()
	offset, err := strconv.Atoi(f.tus("ana", "HEAD", path, nil).Header.Get("Upload-Offset"))
	require.NoError(f.t, err)
	return offset
}

func (f *fixture) finishing(path string) rig.Response {
	f.t.Helper()
	return f.as("ana").Do("POST", path+"/finish", nil)
}

func (f *fixture) resumableAt(path string) *resumable {
	f.t.Helper()
	u, err := f.findResumable(f.t.Context(), "ana", filepath.Base(path))
	require.NoError(f.t, err)
	return u
}

func TestAnUploadMovesBetweenNodesAndFinishesOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		other := start(t, f.db, f.dir, Config{})
		f.partSize, other.partSize = 5000, 100_000 // More parts than the sweeper takes in one step.
		data := noise(400_000)
		path := f.begin(len(data), "報告.pdf")
		assert.Equal(t, "200000", f.patch(path, 0, data[:200_000]).Header.Get("Upload-Offset"))
		refusedFor(t, f.finishing(path), 409, "upload_incomplete", 0)

		head := other.tus("ana", "HEAD", path, nil).Header
		assert.Equal(t, []string{"200000", "400000", metadataFor("報告.pdf"), "no-store"},
			[]string{head.Get("Upload-Offset"), head.Get("Upload-Length"), head.Get("Upload-Metadata"), head.Get("Cache-Control")})
		require.Equal(t, 204, other.patch(path, 200_000, data[200_000:]).Status)

		answers := make([]rig.Response, 4)
		var finishing sync.WaitGroup
		for i := range answers {
			finishing.Go(func() { answers[i] = []*fixture{f, other}[i%2].finishing(path) })
		}
		finishing.Wait()
		upload := uploaded(t, answers[0])
		assert.Equal(t, api.Upload{
			Attachment: api.Attachment{Ref: upload.Ref, MediaType: "application/octet-stream"},
			Bytes:      400_000, Removed: []string{}, Kind: "file", Name: "報告.pdf",
		}, upload)
		f.settle()
		f.holdsOnly(upload.Ref)
		for _, answer := range append(answers, f.finishing(path)) {
			assert.Equal(t, upload, uploaded(t, answer))
		}
		assert.Equal(t, len(data), f.offset(path))
		assert.True(t, bytes.Equal(data, f.get("GET", upload.Ref).Body))
	})
}

func TestPartsCanBeReadFromAnywhere(t *testing.T) {
	f := onSQLite(t, Config{})
	f.partSize = 3*plainPackage + 17
	data := noise(3 << 20)
	path := f.begin(len(data), "x")
	require.Equal(t, 204, f.patch(path, 0, data).Status)
	random := rand.New(rand.NewPCG(1, 2))
	require.NoError(t, f.readParts(t.Context(), f.resumableAt(path), func(content *io.SectionReader) error {
		for range 200 {
			from := random.IntN(len(data))
			got := make([]byte, min(random.IntN(300_000), len(data)-from))
			_, err := content.ReadAt(got, int64(from))
			require.NoError(t, err)
			require.True(t, bytes.Equal(data[from:][:len(got)], got), "%d bytes at %d", len(got), from)
		}
		return nil
	}))
}

func TestAnUnfinishedUploadIsUnreadableAtRest(t *testing.T) {
	f := onSQLite(t, Config{})
	photo := rig.Photo(t, "jpeg_gps_exif_makernote_thumbnail.jpg")
	require.Contains(t, string(photo), "COOLPIX")
	path := f.begin(len(photo), "private-name.jpg")
	require.Equal(t, 204, f.patch(path, 0, photo).Status)
	require.NotEmpty(t, f.objects())
	require.NoError(t, filepath.WalkDir(f.dir, func(name string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		stored, err := os.ReadFile(name)
		for _, secret := range []string{"COOLPIX", "private-name", metadataFor("private-name.jpg"), filepath.Base(path)} {
			assert.False(t, bytes.Contains(stored, []byte(secret)), "%s holds %s", name, secret)
		}
		return err
	}))

	upload := uploaded(t, f.finishing(path))
	assert.Equal(t, []any{"image", true, ""}, []any{upload.Kind, upload.Cleaned, upload.Name})
	assert.Contains(t, uploaded(t, f.finishing(path)).Removed, "location")
	assert.NotContains(t, string(f.get("GET", upload.Ref).Body), "COOLPIX")
}

func TestWhatArrivedBeforeABreakIsKeptAndALateRequestIsShutOut(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		data := noise(10_000)
		path := f.begin(len(data), "x")
		broken := io.MultiReader(bytes.NewReader(data[:3000]), iotest.ErrReader(errDown))
		require.ErrorIs(t, f.extend(t.Context(), f.resumableAt(path), broken), errDown)
		require.Equal(t, 3000, f.offset(path))

		// This request's client has gone, and the server has not noticed.
		body, sender := io.Pipe()
		late, stale := make(chan error), f.resumableAt(path)
		go func() { late <- f.extend(t.Context(), stale, body) }()
		for range 2 { // The second write returns once the request has taken its turn.
			_, err := sender.Write([]byte("stale"))
			require.NoError(t, err)
		}
		require.Equal(t, 204, f.patch(path, 3000, data[3000:]).Status)
		require.NoError(t, sender.Close())
		require.ErrorIs(t, <-late, wrongOffset())

		ref := uploaded(t, f.finishing(path)).Ref
		assert.Equal(t, data, f.get("GET", ref).Body)
		f.settle()
		f.holdsOnly(ref)
	})
}

func TestTusRefusals(t *testing.T) {
	f := onSQLite(t, Config{MaxUpload: 2000, MaxFile: 10_000})
	options := f.as("ana").Do("OPTIONS", "/uploads", nil).Header
	assert.Equal(t, "creation,termination,expiration 10000", options.Get("Tus-Extension")+" "+options.Get("Tus-Max-Size"))
	old := f.tus("ana", "POST", "/uploads", nil, "Tus-Resumable", "0.2.2")
	assert.Equal(t, "412 1.0.0", fmt.Sprint(old.Status, " ", old.Header.Get("Tus-Version")))

	refusedFor(t, f.tryToBegin(10_001, "x"), 413, "file_too_large", 10_000)
	refusedFor(t, f.tus("ana", "POST", "/uploads", nil, "Upload-Length", strings.Repeat("9", 30)), 413, "file_too_large", 10_000)
	for _, length := range []string{"", "-1", "1e3"} {
		refused(t, f.tus("ana", "POST", "/uploads", nil, "Upload-Length", length), 400, api.CodeInvalid, "Upload-Length")
	}
	for metadata, message := range map[string]string{"filename a.txt": "base64", "filename /w==": "UTF-8", "as eA==": `"as"`} {
		refused(t, f.tus("ana", "POST", "/uploads", nil, "Upload-Length", "1", "Upload-Metadata", metadata), 400, api.CodeInvalid, message)
	}

	// The first bytes tell, and nothing is kept of an upload that could never be finished.
	picture := rig.Noise(70, 1)
	refusedFor(t, f.patch(f.begin(len(picture), "x.png"), 0, picture[:1500]), 413, "picture_too_large", 2000)
	refusedFor(t, f.patch(f.begin(5000, ""), 0, noise(1500)), 415, "unsupported_format", 0)
	cut := f.begin(200, "")
	require.Equal(t, 204, f.patch(cut, 0, small[:200]).Status)
	refused(t, f.finishing(cut), 415, api.CodeUnsupportedMedia, "cut short")

	path := f.begin(10, "x")
	refusedFor(t, f.patch(path, 1, []byte("a")), 409, "upload_offset", 0)
	refused(t, f.patch(path, 0, noise(11)), 413, api.CodeTooLarge, "Upload-Length")
	assert.Equal(t, 415, f.tus("ana", "PATCH", path, []byte("a"), "Upload-Offset", "0", "Content-Type", "text/plain").Status)
	assert.Equal(t, 204, f.tus("ana", "POST", path, []byte("a"), "Upload-Offset", "0", "X-HTTP-Method-Override", "PATCH").Status)
	for _, method := range []string{"HEAD", "PATCH", "DELETE"} {
		assert.Equal(t, 404, f.tus("ben", method, path, nil, "Upload-Offset", "1").Status, "the URL is no permission")
	}
	assert.Equal(t, 404, f.as("ben").Do("POST", path+"/finish", nil).Status)
	f.exec(`UPDATE media_uploads SET parts = 2000`)
	refused(t, f.patch(path, 1, []byte("b")), 413, api.CodeTooLarge, "small pieces")

	assert.Equal(t, 204, f.tus("ana", "DELETE", path, nil).Status)
	assert.Equal(t, 404, f.tus("ana", "HEAD", path, nil).Status)
	f.sweepNow()
	f.holdsOnly()
}

func TestAnUploadExpiresADayAfterItsLastBytes(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		path := f.begin(10, "x")
		for offset := range 2 {
			f.pass((23 * time.Hour).Milliseconds())
			f.sweepNow()
			expires, err := http.ParseTime(f.patch(path, offset, []byte("a")).Header.Get("Upload-Expires"))
			require.NoError(t, err)
			assert.WithinDuration(t, time.Now().Add(24*time.Hour), expires, time.Hour)
		}
		f.pass(unsentLife.Milliseconds())
		assert.Equal(t, 404, f.tus("ana", "HEAD", path, nil).Status)
		f.sweepNow()
		f.holdsOnly()
	})
}

func TestFinishingWaitsOutTheShelfButNotALostPart(t *testing.T) {
	f := onSQLite(t, Config{})
	f.partSize = 2000
	picture := rig.Noise(70, 1)
	path := f.begin(len(picture), "x.png")
	require.Equal(t, 204, f.patch(path, 0, picture).Status)
	f.faulty.on(func(_, key string) error {
		if strings.Contains(key, partName(4000)) {
			return errDown
		}
		return nil
	})
	refused(t, f.finishing(path), 503, api.CodeUnavailable, "")
	f.faulty.mend()
	assert.True(t, uploaded(t, f.finishing(path)).Cleaned, "a failing shelf is no damaged picture")

	path = f.begin(1, "x")
	f.patch(path, 0, []byte("a"))
	for _, key := range f.objects() {
		require.NoError(t, f.shelf.Delete(t.Context(), key))
	}
	refusedFor(t, f.finishing(path), 404, "upload_expired", 0)
}

func TestAnEmptyFile(t *testing.T) {
	f := onSQLite(t, Config{})
	for _, response := range []rig.Response{f.finishing(f.begin(0, "empty")), f.as("ana").Do("POST", "/media?as=file", nil)} {
		download := f.get("GET", uploaded(t, response).Ref)
		assert.Equal(t, "200 0", fmt.Sprint(download.Status, " ", download.Header.Get("Content-Length")))
	}
}

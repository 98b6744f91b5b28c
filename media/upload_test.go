package media

import (
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"os"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/media/shelf"
)

func form(t *testing.T, field string, data []byte) (contentType string, body []byte) {
	var out bytes.Buffer
	w := multipart.NewWriter(&out)
	require.NoError(t, w.WriteField("caption", "ignored"))
	part, err := w.CreateFormFile(field, "page.html")
	require.NoError(t, err)
	_, err = part.Write(data)
	require.NoError(t, errors.Join(err, w.Close()))
	return w.FormDataContentType(), out.Bytes()
}

// stream posts a body of unknown length.
func (f *fixture) stream(contentType string, body io.Reader) rig.Response {
	f.t.Helper()
	client := f.as("ana")
	request, err := client.Request(f.t.Context(), "POST", "/api/v1/media", nil)
	require.NoError(f.t, err)
	request.Header.Set("Content-Type", contentType)
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(body), nil, -1
	response, err := client.HTTP.Do(request)
	require.NoError(f.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return rig.Response{Status: response.StatusCode, Header: response.Header, Body: data}
}

func TestTheDeclaredTypeAndNameAreIgnored(t *testing.T) {
	f := onSQLite(t, Config{MaxUpload: ByteSize(len(small))})
	formType, formBody := form(t, "file", small)
	for contentType, body := range map[string][]byte{
		"": small, "text/html": small, "application/x-www-form-urlencoded": small, "not a type": small, formType: formBody,
	} {
		response := f.stream(contentType, bytes.NewReader(body))
		assert.Equal(t, 201, response.Status, contentType)
		assert.Regexp(t, `^\{"ref":"\w+","mediaType":"image/png","width":24,"height":24,"bytes":\d+,"removed":\[\],"kind":"image","cleaned":true\}`, string(response.Body))
	}
}

func TestBadUploadsAreRefusedAndLeaveNothing(t *testing.T) {
	f := onSQLite(t, Config{MaxUpload: 4 << 10, MaxFile: 4 << 10})
	big := rig.Noise(70, 1)
	post := func(contentType string, body []byte) rig.Response {
		return f.stream(contentType, bytes.NewReader(body))
	}

	refused(t, post("image/png", nil), 415, api.CodeUnsupportedMedia, "empty")
	refused(t, post("image/png", small[:200]), 415, api.CodeUnsupportedMedia, "cut short")
	refused(t, post("image/jpeg", []byte("<!doctype html><p>hi")), 415, api.CodeUnsupportedMedia, "HTML")
	refused(t, post("image/png", big), 413, api.CodeTooLarge, "4.0 KiB")
	refused(t, f.as("ana").Do("POST", "/media", big), 413, api.CodeTooLarge, "4.0 KiB")
	refused(t, post(form(t, "file", big)), 413, api.CodeTooLarge, "4.0 KiB")
	refused(t, post(form(t, "padding", make([]byte, 100<<10))), 413, api.CodeTooLarge, "4.0 KiB")
	refused(t, post(form(t, "photo", small)), 400, api.CodeInvalid, `"file"`)
	refused(t, post("multipart/form-data", small), 400, api.CodeInvalid, "boundary")
	formType, formBody := form(t, "file", small)
	refused(t, post(formType, formBody[:len(formBody)-100]), 400, api.CodeInvalid, "ended before")
	f.holdsOnly()
}

func TestStalledUploadsHoldNoSlotAndNoFile(t *testing.T) {
	f := onSQLite(t, Config{})
	var stalled sync.WaitGroup
	var senders []*io.PipeWriter
	for range 40 { // more than there are places to decode in
		body, sender := io.Pipe()
		senders = append(senders, sender)
		stalled.Go(func() {
			_, err := f.Upload(t.Context(), "ana", body)
			assert.ErrorIs(t, err, &api.Error{Code: api.CodeInvalid})
		})
		_, err := sender.Write(small[:100])
		require.NoError(t, err)
	}
	ref := f.as("ana").Upload(small).Ref
	named, err := os.ReadDir(f.space.spoolDir)
	require.NoError(t, err)
	assert.Empty(t, named, "what has no name cannot outlive the process")

	for _, sender := range senders {
		sender.CloseWithError(io.ErrUnexpectedEOF)
	}
	stalled.Wait()
	f.holdsOnly(ref)
	assert.Empty(t, f.limits.arriving)
}

func TestUploadsBehindAHungShelfFailTogether(t *testing.T) {
	f := onSQLite(t, Config{})
	const uploads = 40
	var read, uploading sync.WaitGroup
	read.Add(uploads)
	f.faulty.on(func(string, string) error {
		read.Wait()
		return shelf.ErrStalled
	})
	for range uploads {
		uploading.Go(func() {
			body := io.MultiReader(bytes.NewReader(small), endsWith(read.Done))
			_, err := f.Upload(t.Context(), "ana", body)
			assert.ErrorIs(t, err, shelf.ErrStalled)
		})
	}
	uploading.Wait()
	assert.Less(t, len(f.rows()), uploads, "those in the queue did not each wait for the shelf")

	f.faulty.mend()
	f.upload("ana")
}

// endsWith is an empty reader that calls its function when it is read.
type endsWith func()

func (f endsWith) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestTheQuotaHoldsUnderConcurrentUploads(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var storage storageReport
		f.send("room", "m")
		f.as("admin").Call("GET", "/admin/storage", nil, &storage)
		one := storage.Bytes
		other := start(t, f.db, f.dir, Config{Quota: ByteSize(4 * one)})
		f.limits.quota = other.limits.quota

		var uploading sync.WaitGroup
		for i := range 16 {
			uploading.Go(func() {
				if _, err := []*fixture{f, other}[i%2].Upload(t.Context(), "ana", bytes.NewReader(small)); err != nil {
					assert.ErrorIs(t, err, &api.Error{Code: api.CodeQuotaExceeded})
				}
			})
		}
		uploading.Wait()
		for range 4 { // Some were refused on account of others that were still arriving.
			_, _ = f.Upload(t.Context(), "ana", bytes.NewReader(small))
		}
		refused(t, f.as("ana").Do("POST", "/media", small), 413, api.CodeQuotaExceeded, f.limits.quota.String())
		f.upload("ben")
		f.as("admin").Call("GET", "/admin/storage", nil, &storage)
		assert.Equal(t, []usage{{"ana", 4 * one, 4}, {"ben", one, 1}}, storage.People)
		assert.Equal(t, []int64{5 * one, 5, 4 * one}, []int64{storage.Bytes, storage.Images, storage.Quota})
		refused(t, f.as("ana").Do("GET", "/admin/storage", nil), 403, api.CodeForbidden, "administrator")

		f.release("m")
		f.upload("ana") // A deletion makes room before the sweep.
	})
}

func TestOnlyOnesOwnUnsentUploadCanBeDiscarded(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		sent, unsent := f.send("room", "m"), f.upload("ana")
		refused(t, f.as("ana").Do("DELETE", "/media/"+sent, nil), 404, api.CodeNotFound, "")
		refused(t, f.as("ben").Do("DELETE", "/media/"+unsent, nil), 404, api.CodeNotFound, "")
		assert.Equal(t, 204, f.as("ana").Do("DELETE", "/media/"+unsent, nil).Status)
		f.sweepNow()
		f.holdsOnly(sent)
	})
}

func TestEachPersonIsCapped(t *testing.T) {
	f := onSQLite(t, Config{})
	f.limits.maxUnsent = 2
	f.send("room", "m")
	f.upload("ana")
	f.upload("ana")
	refused(t, f.as("ana").Do("POST", "/media", small), 413, api.CodeQuotaExceeded, "2 uploads")

	for range 64 {
		_, err := f.limits.begin("ben")
		require.NoError(t, err)
	}
	refused(t, f.as("ben").Do("POST", "/media", small), 429, api.CodeRateLimited, "64 uploads")

	attempts := 0
	for err := error(nil); !errors.Is(err, &api.Error{Code: api.CodeRateLimited}); attempts++ {
		require.Less(t, attempts, 1000)
		_, err = f.Upload(t.Context(), "cy", iotest.ErrReader(errDown))
	}
	assert.Greater(t, attempts, 200)

	lifted := newLimits(httpx.Env{NoRateLimit: true}, 0)
	for range 1000 {
		_, err := lifted.begin("ana")
		require.NoError(t, err)
	}
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]ByteSize{"0": 0, "64MiB": 64 << 20, "1.5 GB": 1_500_000_000, "2gib": 2 << 30, "1048576": 1 << 20} {
		var got ByteSize
		require.NoError(t, got.UnmarshalText([]byte(text)))
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "lots", "9EiB", "1,5GB"} {
		require.ErrorContains(t, new(ByteSize).UnmarshalText([]byte(text)), "such as 64MiB", text)
	}
}

package client_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
)

// large needs three PATCH requests: the first few bytes, a whole chunk, and a rest.
var large = func() []byte {
	data := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}()

func breakingAfter(count int64, body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.LimitReader(body, count), iotest.ErrReader(io.ErrUnexpectedEOF)), body}
}

func TestALargeFileGoesUpAndComesDownThroughBreaks(t *testing.T) {
	var sent int64
	broken := map[string]bool{}
	first := func(what string) bool {
		defer func() { broken[what] = true }()
		return !broken[what]
	}
	s := newScene(t, client.Config{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		if sent += r.ContentLength; r.ContentLength > 4<<20 && first("chunk") {
			sent -= r.ContentLength - 3<<20
			r.Body = breakingAfter(3<<20, r.Body)
		}
		resp, err := http.DefaultTransport.RoundTrip(r)
		switch {
		case err != nil:
		case resp.StatusCode == http.StatusConflict: // The server stored the broken piece only now, and reads none of this.
			sent -= r.ContentLength
		case r.Method == http.MethodPatch && first("answer"), resp.StatusCode == http.StatusCreated && resp.ContentLength > 0 && first("finish"):
			return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
		case resp.ContentLength > 8<<20 && first("download"):
			resp.Body = breakingAfter(5<<20, resp.Body)
		}
		return resp, err
	})})
	var done, total int64
	_, err := s.Send(s.ctx, s.room, client.Message{
		Files:    []client.File{{Name: "план, 1.bin", Content: bytes.NewReader(large)}, {Name: "empty", Content: bytes.NewReader(nil)}},
		Progress: func(sent, of int64) { done, total = sent, of },
	})
	require.NoError(t, err)
	assert.Equal(t, []int64{9 << 20, 9 << 20}, []int64{done, total})
	assert.Less(t, sent, int64(13<<20), "at most the piece that broke is sent again")

	ref := s.owner.Messages(s.room)[0].Attachments[0].Ref
	info, err := s.Info(s.ctx, ref)
	require.NoError(t, err)
	assert.Equal(t, "план, 1.bin", info.Name)
	body, err := s.Open(s.ctx, ref, "")
	require.NoError(t, err)
	defer body.Close()
	back, err := io.ReadAll(body)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(large, back))
	assert.Len(t, broken, 4)
}

type kept struct {
	io.ReadSeeker
	upload string
}

func (k *kept) Upload() string         { return k.upload }
func (k *kept) Remember(upload string) { k.upload = upload }

func TestAnUploadGoesOnInALaterRun(t *testing.T) {
	var calls []string
	var interrupt func()
	s := newScene(t, recording(&calls, func() bool {
		if len(calls) == 3 {
			interrupt()
		}
		return false
	}))
	interrupted, interrupt := context.WithCancel(s.ctx)
	defer interrupt()
	content := &kept{ReadSeeker: bytes.NewReader(large)}
	_, err := s.UploadFile(interrupted, "a", content)
	require.ErrorIs(t, err, context.Canceled)
	id := content.upload

	before := len(calls)
	upload, err := s.UploadFile(s.ctx, "a", content)
	require.NoError(t, err)
	assert.Equal(t, []string{"HEAD " + id, "PATCH " + id, "POST finish"}, calls[before:])
	assert.EqualValues(t, len(large), upload.Bytes)
	assert.Empty(t, content.upload)

	content.upload = "long-expired"
	_, err = s.UploadFile(s.ctx, "a", content)
	require.NoError(t, err)
}

// padded is head, and then zeros up to a size.
type padded []byte

func (p padded) ReadAt(into []byte, offset int64) (int, error) {
	clear(into)
	copy(into, p[min(offset, int64(len(p))):])
	return len(into), nil
}

func TestALimitIsRefusedBeforeTheBytesGo(t *testing.T) {
	var sent int64
	s := newScene(t, client.Config{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		sent += r.ContentLength
		return http.DefaultTransport.RoundTrip(r)
	})})
	limits, err := s.Limits(s.ctx)
	require.NoError(t, err)
	tooLarge := client.File{Name: "film", Content: io.NewSectionReader(padded{}, 0, limits.MaxFile+1)}
	for _, message := range []client.Message{
		{Files: []client.File{tooLarge}},
		{Files: []client.File{{Name: "fits", Content: bytes.NewReader(large)}, tooLarge}},
		{Images: []io.ReadSeeker{io.NewSectionReader(padded(rig.Noise(8, 1)), 0, limits.MaxUpload+1)}},
	} {
		_, err := s.Send(s.ctx, s.room, message)
		assert.ErrorIs(t, err, client.ErrTooLarge)
	}
	assert.Less(t, sent, int64(16<<10))
	after, err := s.Limits(s.ctx)
	require.NoError(t, err)
	assert.Zero(t, after.Used)
}

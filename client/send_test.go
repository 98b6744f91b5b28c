package client_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/client"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func images(data ...[]byte) (readers []io.ReadSeeker) {
	for _, d := range data {
		readers = append(readers, bytes.NewReader(d))
	}
	return readers
}

// recording notes each request as "METHOD last-part-of-path", and loses the
// answers that lose picks, after the server has acted.
func recording(calls *[]string, lose func() bool) client.Config {
	return client.Config{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		*calls = append(*calls, r.Method+" "+path.Base(r.URL.Path))
		resp, err := http.DefaultTransport.RoundTrip(r)
		if err == nil && lose != nil && lose() {
			return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
		}
		return resp, err
	})}
}

func TestLostAnswersMakeOneMessage(t *testing.T) {
	var calls []string
	s := newScene(t, recording(&calls, func() bool { return len(calls)%2 == 1 }))
	ack, err := s.Send(s.ctx, s.room, client.Message{Text: "改札", Images: images(rig.Noise(10, 1), rig.Noise(20, 2))})
	require.NoError(t, err)
	assert.Equal(t, []string{"POST media", "POST media", "POST media", "POST media", "POST events", "POST events"}, calls)
	assert.True(t, ack.Duplicate)

	messages := s.owner.Messages(s.room)
	require.Len(t, messages, 1)
	assert.Equal(t, ack.MessageID, messages[0].MessageID)
	assert.Equal(t, []int{10, 20}, []int{messages[0].Attachments[0].Width, messages[0].Attachments[1].Width})

	ref := messages[0].Attachments[1].Ref
	image, err := s.Download(s.ctx, ref, "")
	require.NoError(t, err)
	assert.Equal(t, s.owner.Do("GET", "/media/"+ref, nil).Body, image)
}

func TestARerunUploadsNothing(t *testing.T) {
	var calls []string
	s := newScene(t, recording(&calls, nil))
	message := client.Message{Key: "tx-206", Images: images(rig.Noise(10, 1))}
	first, err := s.Send(s.ctx, s.room, message)
	require.NoError(t, err)
	assert.False(t, first.Duplicate)

	calls = nil
	again, err := s.Send(s.ctx, s.room, message)
	require.NoError(t, err)
	assert.Equal(t, first.MessageID, again.MessageID)
	assert.Equal(t, []string{"POST events"}, calls)
	assert.Len(t, s.owner.Messages(s.room), 1)
}

func TestARefusedMessageLeavesNoUploadAndNoUsedKey(t *testing.T) {
	var calls []string
	s := newScene(t, recording(&calls, nil))
	good := rig.Noise(10, 1)
	for want, message := range map[error]client.Message{
		client.ErrUnsupportedMedia: {Key: "k", Images: images(good, []byte("not an image at all"))},
		client.ErrTooLarge:         {Key: "k", Images: images(good), Text: strings.Repeat("x", 8001)},
	} {
		_, err := s.Send(s.ctx, s.room, message)
		require.ErrorIs(t, err, want)
		ref, discarded := strings.CutPrefix(calls[len(calls)-1], "DELETE ")
		require.True(t, discarded, calls)
		assert.Equal(t, 404, s.member.Do("GET", "/media/"+ref, nil).Status)
	}
	ack, err := s.Send(s.ctx, s.room, client.Message{Key: "k", Text: "at last"})
	require.NoError(t, err)
	assert.EqualValues(t, 1, ack.Seq)
}

func TestWhatCannotBeSentFailsWithoutARetry(t *testing.T) {
	s := newScene(t, client.Config{OnRetry: func(err error, _ time.Duration) { t.Error("retried after", err) }})
	broken := errors.New("a bad sector")
	for want, message := range map[error]client.Message{
		client.ErrInvalid:               {Text: "caf\xe9"},
		client.ErrTooLarge:              {Images: []io.ReadSeeker{io.NewSectionReader(padded(rig.Noise(8, 1)), 0, 65<<20)}},
		client.ErrAttachmentUnavailable: {Attachments: []string{"made-up"}},
		broken: {Images: []io.ReadSeeker{struct {
			io.Reader
			io.Seeker
		}{iotest.ErrReader(broken), strings.NewReader("some bytes")}}},
	} {
		_, err := s.Send(s.ctx, s.room, message)
		assert.ErrorIs(t, err, want)
	}
	assert.Empty(t, s.owner.Messages(s.room))
}

func TestARoomIsNotMadeTwice(t *testing.T) {
	var calls []string
	s := newScene(t, recording(&calls, func() bool { return len(calls) == 1 }))
	made, err := s.CreateRoom(s.ctx, "Once")
	require.NoError(t, err)
	assert.Len(t, calls, 2)
	found, err := s.FindRoom(s.ctx, "Once")
	require.NoError(t, err)
	assert.Equal(t, made.RoomID, found.RoomID)
}

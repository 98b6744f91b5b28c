package live

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/tool/lab/scenario"
	"github.com/hagaki/hagaki/notify/disclosure"
	"github.com/hagaki/hagaki/notify/webpush"
)

// Request is what the server sent to the push service.
type Request struct {
	Transport scenario.Transport
	Header    http.Header
	Body      []byte
	To        webpush.Keys
	// Attempt counts the device's earlier requests under the present fault.
	Attempt int
}

// Leak rewrites a recorded request as a careless server would have sent it.
// That is how controls come to exist without the server having any code for them.
type Leak func(r *Request, m Markers) error

// idsInAHeader is the "ID-only" push, which looks opaque and names room and sender.
func idsInAHeader(r *Request, m Markers) error {
	r.Header.Set("X-Data", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, `{"room":%q,"sender":%q}`, m[RoomID], m[SenderID])))
	return nil
}

// hashedTopic collapses pushes by room, which takes a Topic in the clear.
func hashedTopic(r *Request, m Markers) error {
	sum := sha256.Sum256([]byte(m[RoomID]))
	r.Header.Set("Topic", base64.RawURLEncoding.EncodeToString(sum[:24]))
	return nil
}

// fullPreview ignores the level, and is properly encrypted.
func fullPreview(r *Request, m Markers) (err error) {
	content := disclosure.Content{RoomID: m[RoomID], Room: m[RoomName], Sender: m[SenderName], Text: m[Text]}
	shown, _ := disclosure.Render(api.LevelPreview, content, disclosure.Reader{BaseURL: publicURL})
	r.Body, err = webpush.Encrypt(r.To, shown.Payload(), webpush.BodySize)
	return err
}

func previewOnRetry(r *Request, m Markers) error {
	if r.Attempt == 0 {
		return nil
	}
	return fullPreview(r, m)
}

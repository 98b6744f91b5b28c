package webpush

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
)

// Request builds the Web Push request that carries payload. Neither its length
// nor any header depends on the payload. There is no Topic, which would travel
// in the clear. Contact, a mailto: or https: URL, is who the service is told sent it.
func (v *VAPID) Request(ctx context.Context, contact, endpoint string, to Keys, payload []byte, now time.Time) (*http.Request, error) {
	body, err := Encrypt(to, payload, BodySize)
	if err != nil {
		return nil, err
	}
	req, err := post(ctx, endpoint, "application/octet-stream", body)
	if err != nil {
		return nil, err
	}
	authorization, err := v.authorization(parties{Origin(req.URL), contact}, now)
	req.Header.Set("Authorization", authorization)
	req.Header.Set("Content-Encoding", "aes128gcm")
	req.Header.Set("TTL", "86400")
	req.Header.Set("Urgency", "high")
	return req, err
}

// NtfyMessage is what a plain ntfy topic shows. It has no picture, since the
// ntfy app has no session with which to fetch one.
type NtfyMessage struct {
	Title   string `json:"title"`
	Message string `json:"message"`
	Click   string `json:"click"`
}

var ntfyTopic = regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`)

// NtfyTopic splits a topic's address into its server's and its name.
func NtfyTopic(endpoint string) (server, topic string, err error) {
	u, err := url.Parse(endpoint)
	if err == nil {
		u.Path, topic = path.Split(strings.TrimSuffix(u.Path, "/"))
	}
	if !ntfyTopic.MatchString(topic) {
		return "", "", errors.New("an ntfy endpoint must end with a topic of 1 to 64 letters, digits, - and _")
	}
	return u.String(), topic, nil
}

// NtfyRequest builds the request that publishes m to a topic, in the clear.
// Text travels as JSON, never in a header. The padding hides its length from
// whoever watches the connection.
func NtfyRequest(ctx context.Context, endpoint, token string, m NtfyMessage) (*http.Request, error) {
	server, topic, err := NtfyTopic(endpoint)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(struct {
		Topic string `json:"topic"`
		NtfyMessage
	}{topic, m})
	if err != nil || body.Len() > BodySize {
		return nil, errors.Join(err, fmt.Errorf("the message does not fit in %d bytes", BodySize))
	}
	body.WriteString(strings.Repeat(" ", BodySize-body.Len()))
	req, err := post(ctx, server, "application/json", body.Bytes())
	if err != nil {
		return nil, err
	}
	req.Header.Set("Firebase", "no") // Otherwise ntfy.sh hands the text to Google too.
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return req, nil
}

func post(ctx context.Context, address, contentType string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the endpoint is not a URL") // The cause would quote its secret path.
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "Hagaki")
	return req, nil
}

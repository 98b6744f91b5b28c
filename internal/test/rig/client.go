package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
)

// Client is one device. It sends exactly what it is told to, and never retries.
type Client struct {
	api.Session
	URL    string
	HTTP   *http.Client
	Header http.Header // added to each request

	t testing.TB
}

// Stranger returns a client of the server at url that has no session.
func Stranger(t testing.TB, url string) *Client {
	// A kept connection would outlive a restart, and fail the next request.
	transport := &http.Transport{DisableKeepAlives: true}
	return &Client{URL: url, HTTP: &http.Client{Transport: transport}, Header: http.Header{}, t: t}
}

// On returns the same device, speaking to another node or through a proxy.
func (c *Client) On(url string) *Client {
	other := *c
	other.URL, other.Header = url, c.Header.Clone()
	return &other
}

// SignIn returns a new device of a person whom the rig added.
func (c *Client) SignIn(name string) *Client {
	c.t.Helper()
	device := c.On(c.URL)
	device.Call("POST", "/sessions", map[string]string{"username": name, "password": Password}, &device.Session)
	return device
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Failure is the error in the body, or nil.
func (r Response) Failure() *api.Error {
	var body struct{ Error *api.Error }
	_ = json.Unmarshal(r.Body, &body) // Any other body holds none.
	return body.Error
}

// Request builds a request for a path below the server's root. A []byte body
// goes as it is, and any other as JSON.
func (c *Client) Request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	data, raw := body.([]byte)
	header := c.header()
	if body != nil && !raw {
		var err error
		if data, err = json.Marshal(body); err != nil {
			return nil, err
		}
		header.Set("Content-Type", "application/json")
	}
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(data))
	if err == nil {
		req.Header = header
	}
	return req, err
}

func (c *Client) header() http.Header {
	header := c.Header.Clone()
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	return header
}

// Fetch makes a request for a path below the server's root. Only a failure of
// the network is an error.
func (c *Client) Fetch(ctx context.Context, method, path string, body any) (Response, error) {
	req, err := c.Request(ctx, method, path, body)
	if err != nil {
		return Response{}, err
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return Response{resp.StatusCode, resp.Header, data}, err
}

// Get fetches a path below the server's root, whatever the status.
func (c *Client) Get(path string) Response {
	c.t.Helper()
	return c.mustFetch("GET", path, nil)
}

// Do calls a path below /api/v1, whatever the status.
func (c *Client) Do(method, path string, body any) Response {
	c.t.Helper()
	return c.mustFetch(method, "/api/v1"+path, body)
}

func (c *Client) mustFetch(method, path string, body any) Response {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), Patience)
	defer cancel()
	resp, err := c.Fetch(ctx, method, path, body)
	require.NoError(c.t, err)
	return resp
}

// Call calls a path below /api/v1, requires success, and decodes the answer
// into out unless that is nil.
func (c *Client) Call(method, path string, body, out any) {
	c.t.Helper()
	resp := c.Do(method, path, body)
	require.Less(c.t, resp.Status, 300, "%s %s: %s", method, path, resp.Body)
	if out != nil {
		require.NoError(c.t, json.Unmarshal(resp.Body, out))
	}
}

// CreateRoom returns the ID of a new room that this person owns.
func (c *Client) CreateRoom(name string, members ...*Client) string {
	c.t.Helper()
	actors := []string{}
	for _, member := range members {
		actors = append(actors, member.ActorID)
	}
	var room api.Room
	c.Call("POST", "/rooms", map[string]any{"name": name, "members": actors}, &room)
	return room.RoomID
}

// Send sends a message over HTTP.
func (c *Client) Send(room, key, text string, refs ...string) (ack api.Ack) {
	c.t.Helper()
	c.Call("POST", "/rooms/"+room+"/events", SendCommand(room, key, text, refs...), &ack)
	return ack
}

// SendCommand returns a send, for a socket or for HTTP.
func SendCommand(room, key, text string, refs ...string) api.Command {
	return api.Command{Version: api.Version, Type: "send", RoomID: room, ClientMessageID: key, Text: text, Attachments: refs}
}

// Upload uploads an image.
func (c *Client) Upload(image []byte) (upload api.Upload) {
	c.t.Helper()
	c.Call("POST", "/media", image, &upload)
	return upload
}

// Messages returns the room's latest 200 messages, oldest first.
func (c *Client) Messages(room string) []api.Event {
	c.t.Helper()
	var page api.Page
	c.Call("GET", "/rooms/"+room+"/messages?limit=200", nil, &page)
	return page.Messages
}

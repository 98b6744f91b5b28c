package rig

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Feed is an open /events stream.
type Feed struct {
	t      testing.TB
	lines  *bufio.Scanner
	cancel context.CancelFunc
}

// Feed opens the device's /events stream.
func (c *Client) Feed() *Feed {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.t.Context())
	defer time.AfterFunc(Patience, cancel).Stop()
	req, err := c.Request(ctx, "GET", "/events", nil)
	require.NoError(c.t, err)
	resp, err := c.HTTP.Do(req)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { resp.Body.Close() })
	require.Equal(c.t, http.StatusOK, resp.StatusCode)
	return &Feed{c.t, bufio.NewScanner(resp.Body), cancel}
}

// Next returns the next event, or two empty strings once the stream has ended.
func (f *Feed) Next() (event, data string) {
	f.t.Helper()
	timer := time.AfterFunc(Patience, f.cancel)
	for f.lines.Scan() && (f.lines.Text() != "" || event == "") {
		switch field, value, _ := strings.Cut(f.lines.Text(), ":"); field {
		case "event":
			event = strings.TrimPrefix(value, " ")
		case "data":
			data += strings.TrimPrefix(value, " ")
		}
	}
	require.True(f.t, timer.Stop(), "the feed stayed silent")
	return event, data
}

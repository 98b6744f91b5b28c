package client

import "time"

// SetStall shortens how long silence is borne.
func (c *Client) SetStall(limit time.Duration) { c.requestStall, c.socketStall = limit, limit }

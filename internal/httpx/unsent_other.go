//go:build !linux

package httpx

import "net"

func limitUnsent(net.Conn) {}

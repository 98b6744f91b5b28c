package httpx

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent keeps the kernel from taking megabytes for a client that does not
// read. They would count against a container's memory, and against no budget;
// and a write would show a slow reader's progress only when a third had gone.
func limitUnsent(conn net.Conn) {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		// These fail only on a connection that is closed.
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, 2*piece) })
	}
}

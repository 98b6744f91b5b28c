package testenv

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// FreeAddress returns a loopback "host:port" that stays the test's own even
// while its server is down. The port lies below the range that the kernel
// gives to outgoing connections, and the UDP port of the same number is held
// as a lock against other test processes.
func FreeAddress(t T) string {
	t.Helper()
	for range 1000 {
		addr := fmt.Sprintf("127.0.0.1:%d", 11000+rand.IntN(21000))
		lock, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		t.Cleanup(func() { lock.Close() })
		if listener, err := net.Listen("tcp", addr); err == nil {
			must(t, listener.Close())
			return addr
		}
	}
	t.Fatalf("no loopback port is free")
	return ""
}

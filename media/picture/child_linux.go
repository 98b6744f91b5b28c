//go:build !race

package picture

import (
	"errors"
	"os"
	"runtime"
	"syscall"
)

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine has the kernel end this process if its codec runs away, which also
// covers a parent that died before it could.
func confine(memory int64) error {
	// When memory runs out, the kernel should pick this process before the server. Not every sandbox allows the wish.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	// The limit counts address space that the runtime and C threads map but never touch.
	const untouched = 512 << 20
	return errors.Join(
		lower(syscall.RLIMIT_DATA, uint64(2*memory+untouched)),
		lower(syscall.RLIMIT_CPU, uint64(float64(runtime.GOMAXPROCS(0))*decodeDeadline.Seconds())),
		lower(syscall.RLIMIT_CORE, 0),
	)
}

func lower(resource int, to uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	to = min(to, limit.Cur)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: to})
}

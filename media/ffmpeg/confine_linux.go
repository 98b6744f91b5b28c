package ffmpeg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runConfined runs cmd under the job's limit of memory and its priority.
func runConfined(cmd *exec.Cmd, job Job) error {
	// The kernel sends Pdeathsig when the starting thread ends, so that thread is held.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// In a group of its own, ffmpeg misses the signal that starts the server's drain.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := confine(cmd.Process.Pid, job); err != nil && !errors.Is(err, unix.ESRCH) {
		_ = cmd.Cancel() // err says what went wrong
		_ = cmd.Wait()
		return err
	}
	return cmd.Wait()
}

func confine(pid int, job Job) error {
	// The limit counts what libraries and threads' stacks map but never touch.
	const untouched = 512 << 20
	const lowestPriority = 19
	var inherited unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_DATA, &inherited)
	memory := min(uint64(job.Memory+untouched), inherited.Cur)
	err = errors.Join(err,
		unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memory, Max: memory}, nil),
		unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil))
	// If the machine runs out of memory, ffmpeg should go before the server. Not every sandbox has this file.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	if job.Background {
		err = errors.Join(err, unix.Setpriority(unix.PRIO_PGRP, pid, lowestPriority))
	}
	return err
}

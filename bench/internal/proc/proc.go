// Package proc starts the processes under measurement and reads what they cost. It needs Linux.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Process is a running child.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd with its output in a new file under dir. It dies with this process.
func Start(cmd *exec.Cmd, dir string) (*Process, error) {
	log, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Await reports an early end, with the log
	}()
	return p, nil
}

// Await returns once ready succeeds.
func (p *Process) Await(ctx context.Context, ready func() error) error {
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			log, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s ended with %s: %s", p.cmd.Path, p.cmd.ProcessState, log[max(0, len(log)-1000):])
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Stop interrupts the process, kills it if it lingers, and waits for it. It may be called again.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(os.Interrupt) // fails only if it has ended
	select {
	case <-p.exited:
	case <-time.After(20 * time.Second):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// CPU returns the user and system time that the process and its descendants have used.
func (p *Process) CPU() (time.Duration, error) {
	total, err := familyCPU(p.cmd.Process.Pid)
	if err != nil {
		return 0, fmt.Errorf("reading the CPU time of %s: %w", p.cmd.Path, err)
	}
	return total, nil
}

func familyCPU(pid int) (time.Duration, error) {
	total, err := cpuClock(pid)
	if err != nil {
		return 0, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// Fields 16 and 17 of proc_pid_stat(5) count the children that have ended, in 10 ms ticks.
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, field := range afterName[13:15] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * 10 * time.Millisecond
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // the pattern is valid
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread or a child may just have ended
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			used, _ := familyCPU(child)
			total += used
		}
	}
	return total, nil
}

// OwnCPU returns the CPU time that this process has used.
func OwnCPU() time.Duration {
	used, _ := cpuClock(os.Getpid()) // one's own clock always exists
	return used
}

// cpuClock reads the clock that clock_getcpuclockid(3) names. /proc counts only in 10 ms ticks.
func cpuClock(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var t unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t)
	return time.Duration(t.Nano()), err
}

// Resident returns the bytes of the process that are in RAM and belong to no file.
func (p *Process) Resident() (int64, error) { return memory(p.cmd.Process.Pid, "RssAnon") }

// Measure runs cmd to its end, and returns its CPU time and the most bytes that it had in RAM.
// The peak is read while it runs, since the kernel's final figure is never below the parent's.
func Measure(cmd *exec.Cmd) (cpu time.Duration, peak int64, err error) {
	var log strings.Builder
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	for {
		latest, err := memory(cmd.Process.Pid, "VmHWM")
		if err != nil { // it has ended
			break
		}
		peak = latest
		time.Sleep(2 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w: %s", cmd.Path, err, &log)
	}
	if peak == 0 {
		peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak, nil
}

func memory(pid int, name string) (int64, error) {
	kib, err := Field(fmt.Sprintf("/proc/%d/status", pid), name)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(kib, " kB"), 10, 64)
	return n << 10, err
}

// Field returns the first value of this name in a file of "name: value" lines.
func Field(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}

// FreeAddresses returns n different loopback addresses on which nothing listens.
func FreeAddresses(n int) ([]string, error) {
	var addresses []string
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

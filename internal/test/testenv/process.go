package testenv

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Patience bounds a wait for a process. Only a hang reaches it.
const Patience = 2 * time.Minute

// Spec says how to run a server.
type Spec struct {
	Name string // in messages; the default is Path's last element
	Path string
	Args []string
	Env  []string // added to Environ
	Dir  string

	// Ready returns nil once the server answers.
	Ready func(ctx context.Context) error
	// StopSignal asks for a clean exit. The default is SIGTERM.
	StopSignal syscall.Signal
	// KillSignal ends the server abruptly. The default is SIGKILL.
	KillSignal syscall.Signal
}

// Process is a server that one test owns. Its methods fail the test on an
// error, so call them from the test's goroutine.
type Process struct {
	Spec Spec // may be changed before a Start

	t      T
	log    string
	cmd    *exec.Cmd
	exited chan struct{}
	paused []int
}

// NewProcess returns a server that is not yet started. The end of the test
// kills it and, after a failure, shows its output.
func NewProcess(t T, spec Spec) *Process {
	t.Helper()
	if spec.StopSignal == 0 {
		spec.StopSignal = syscall.SIGTERM
	}
	if spec.KillSignal == 0 {
		spec.KillSignal = syscall.SIGKILL
	}
	p := &Process{Spec: spec, t: t, log: filepath.Join(tempDir(t), "output")}
	must(t, os.WriteFile(p.log, nil, 0o600))
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			out := p.Output()
			t.Logf("the last output of %s:\n%s", p.name(), out[max(0, len(out)-4000):])
		}
	})
	return p
}

// StartProcess runs a server and waits until it is ready.
func StartProcess(t T, spec Spec) *Process {
	t.Helper()
	p := NewProcess(t, spec)
	p.Start()
	return p
}

// Start runs the server, on the same address and data as before, and waits
// until it is ready.
func (p *Process) Start() {
	p.t.Helper()
	p.Launch()
	p.AwaitReady()
}

// Launch runs the server without waiting for it.
func (p *Process) Launch() {
	p.t.Helper()
	if p.Running() {
		p.t.Fatalf("%s is already running", p.name())
	}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_APPEND, 0)
	must(p.t, err)
	defer log.Close()

	cmd := exec.Command(p.Spec.Path, p.Spec.Args...)
	cmd.Dir = p.Spec.Dir
	cmd.Env = append(Environ(), p.Spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	dieWithParent(cmd.SysProcAttr, p.Spec.KillSignal)
	must(p.t, cmd.Start())

	exited := make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // Wait reports the status.
	}()
}

// AwaitReady waits until the server answers.
func (p *Process) AwaitReady() {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	for {
		err := p.Spec.Ready(ctx)
		if err == nil {
			return
		}
		select {
		case <-p.exited:
			p.t.Fatalf("%s ended while starting: %s", p.name(), p.cmd.ProcessState)
		case <-ctx.Done():
			p.t.Fatalf("%s did not become ready: %v", p.name(), err)
		case <-time.After(15 * time.Millisecond):
		}
	}
}

// Running reports whether the server was started and has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// PID is the ID of the latest process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the server has printed, over all its runs.
func (p *Process) Output() string {
	out, _ := os.ReadFile(p.log) // NewProcess made the file.
	return string(out)
}

// Signal sends the server a signal, and does not wait.
func (p *Process) Signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may just have ended.
}

// Wait waits for the server to end and returns its exit status, which is -1
// after a fatal signal.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.Signal(syscall.SIGKILL)
		p.t.Fatalf("%s did not end", p.name())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop shuts the server down cleanly.
func (p *Process) Stop() {
	p.t.Helper()
	p.end(p.Spec.StopSignal)
}

// Kill ends the server as a crash would.
func (p *Process) Kill() {
	p.t.Helper()
	p.end(p.Spec.KillSignal)
}

func (p *Process) end(signal syscall.Signal) {
	p.t.Helper()
	if p.Running() {
		p.Signal(signal)
		p.Resume()
		p.Wait()
	}
}

// Pause hangs the server and its children: connections stay open, and nothing
// answers.
func (p *Process) Pause() {
	p.Signal(syscall.SIGSTOP)
	p.paused = []int{p.PID()}
	// PostgreSQL's children leave its process group, so each is named.
	out, _ := exec.Command("pgrep", "-P", strconv.Itoa(p.PID())).Output() // Status 1 means no children.
	for field := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(field); err == nil && syscall.Kill(pid, syscall.SIGSTOP) == nil {
			p.paused = append(p.paused, pid)
		}
	}
}

// Resume undoes Pause.
func (p *Process) Resume() {
	for _, pid := range p.paused {
		_ = syscall.Kill(pid, syscall.SIGCONT) // It may have been killed meanwhile.
	}
	p.paused = nil
}

func (p *Process) name() string { return cmp.Or(p.Spec.Name, filepath.Base(p.Spec.Path)) }

// Environ is this process's environment without Hagaki's own variables, which
// could point a test at a developer's real data.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "HAGAKI_") })
}

// Answers returns a readiness check that passes once a GET of url gives 200.
func Answers(url string) func(context.Context) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, resp.Status)
		}
		return nil
	}
}

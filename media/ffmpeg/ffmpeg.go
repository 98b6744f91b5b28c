// Package ffmpeg runs the optional ffmpeg program on one input, within limits.
// It only makes things to look at, and is only given cleaned files: no promise
// about what is stored depends on it.
package ffmpeg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Program is an installed ffmpeg. It is safe for concurrent use.
type Program struct {
	Path string
}

// Find resolves the --ffmpeg setting: a path, "off", or "" to look on PATH.
// It returns nil where there is to be none. Only a named program must exist.
func Find(setting string) (*Program, error) {
	switch setting {
	case "off":
		return nil, nil
	case "":
		if path, err := exec.LookPath("ffmpeg"); err == nil {
			return &Program{path}, nil
		}
		return nil, nil
	}
	path, err := exec.LookPath(setting)
	if err != nil {
		return nil, fmt.Errorf(`--ffmpeg must name a program, or be "off": %w`, err)
	}
	return &Program{path}, nil
}

// Job is one run, from one input to one output. Each goes through a pipe,
// unless it is a *Scratch, in which ffmpeg can seek.
type Job struct {
	Format     string // the demuxer, so that the input cannot choose one that opens other files
	InputArgs  []string
	Input      io.Reader
	OutputArgs []string // including -f
	Output     io.Writer

	Memory     int64 // bytes; enforced on Linux
	Timeout    time.Duration
	Background bool      // run at the lowest priority
	Log        io.Writer // if set, gets what ffmpeg says about its streams
}

// Failure means that ffmpeg ran and failed, or reached a limit.
type Failure struct {
	Cause string
	// Killed means that time ran out or the kernel ended it, which a busy machine can cause.
	// Otherwise the same job would fail again.
	Killed bool
}

func (f *Failure) Error() string { return "ffmpeg " + f.Cause }

// maxThreads bounds a job's memory, since each thread holds frames of its own.
const maxThreads = 4

// Run runs a job to its end, or kills it when ctx ends.
func (p *Program) Run(ctx context.Context, job Job) error {
	limited, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()

	var said tail
	cmd := exec.CommandContext(limited, p.Path)
	// The rest of the server's environment holds its secrets.
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "SYSTEMROOT"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Input, job.Output, &said
	level, input, output := "error", "pipe:0", "pipe:1"
	if job.Log != nil {
		level, cmd.Stderr = "info", io.MultiWriter(&said, job.Log)
	}
	if file, ok := job.Input.(*Scratch); ok {
		cmd.Stdin, input = nil, "file:"+file.share(cmd)
	}
	if file, ok := job.Output.(*Scratch); ok {
		cmd.Stdout, output = nil, "file:"+file.share(cmd)
	}
	protocol, _, _ := strings.Cut(input, ":")
	threads := strconv.Itoa(min(runtime.GOMAXPROCS(0), maxThreads))
	cmd.Args = slices.Concat(cmd.Args,
		[]string{"-nostdin", "-hide_banner", "-nostats", "-loglevel", level, "-y", "-filter_threads", threads},
		[]string{"-protocol_whitelist", protocol, "-f", job.Format, "-threads", threads}, job.InputArgs, []string{"-i", input},
		[]string{"-threads", threads}, job.OutputArgs, []string{output})
	// A wrapper script's children could otherwise hold the pipes open for ever.
	cmd.WaitDelay = time.Minute

	err := runConfined(cmd, job)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return &Failure{fmt.Sprintf("did not finish within %v", job.Timeout), true}
	case errors.As(err, new(*exec.ExitError)):
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		return &Failure{fmt.Sprintf("failed (%v): %q", err, strings.TrimSpace(string(said))), status.Signal() == syscall.SIGKILL}
	}
	return fmt.Errorf("running ffmpeg: %w", err)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 500
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(0, len(*t)-kept))
	return len(p), nil
}

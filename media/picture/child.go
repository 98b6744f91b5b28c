package picture

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/hagaki/hagaki/media/picture/container"
)

// The HEIC, AVIF and animated WebP codecs cannot be cancelled or capped, and may be the
// system's own C libraries, so they run in a child process of this binary. It
// gets the cleaned file on stdin, and answers with the renditions on stdout.
const (
	childArgument = "--decode-picture-child"
	childDeadline = 3 * time.Minute
)

// childAnswer is what a child that lived to the end says.
type childAnswer struct {
	Made    renditions
	Refusal string // the file's fault
	Failure string // the server's
}

func needsChild(f *container.File) bool {
	return f.HEIF != nil || reanimates(f)
}

// RunChild returns at once, unless this process was started to decode a picture:
// then it does that and exits. The main function, or TestMain, of any program
// that uses a Processor must call it first.
func RunChild() {
	if len(os.Args) != 4 || os.Args[1] != childArgument {
		return
	}
	// A signal to the whole process group starts the server's drain, which waits for this upload.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	// The codecs print to whatever os.Stdout is when they start.
	parent := os.Stdout
	os.Stdout = os.Stderr

	made, err := renderStdin(os.Args[2], os.Args[3])
	answer := childAnswer{Made: made}
	if errors.As(err, new(undecodable)) {
		answer.Refusal = err.Error()
	} else if err != nil {
		answer.Failure = err.Error()
	}
	if gob.NewEncoder(parent).Encode(answer) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func renderStdin(mediaType, allowance string) (renditions, error) {
	memory, err := strconv.ParseInt(allowance, 10, 64)
	if err != nil {
		return renditions{}, err
	}
	debug.SetMemoryLimit(memory)
	if err := confine(memory); err != nil {
		return renditions{}, err
	}
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return renditions{}, err
	}
	file, err := container.Clean(mediaType, data)
	if err != nil {
		return renditions{}, err
	}
	return render(context.Background(), file)
}

func renderInChild(ctx context.Context, f *container.File, memory int64, deadline time.Duration) (renditions, error) {
	program, err := executable()
	if err != nil {
		return renditions{}, fmt.Errorf("finding the decoder: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	var out bytes.Buffer
	child := exec.CommandContext(ctx, program, childArgument, f.MediaType, strconv.FormatInt(memory, 10))
	// The rest of the server's environment holds its secrets.
	child.Env = []string{"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	child.Stdin, child.Stdout = bytes.NewReader(f.Data), &out
	err = child.Run()
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return renditions{}, undecodable{fmt.Sprintf("could not be decoded within %v", deadline)}
	case errors.As(err, new(*exec.ExitError)):
		return renditions{}, undecodable{"stopped its decoder: it is damaged, or needs more memory than its headers say"}
	case err != nil:
		return renditions{}, fmt.Errorf("starting the decoder: %w", err)
	}
	var answer childAnswer
	if err := gob.NewDecoder(&out).Decode(&answer); err != nil {
		return renditions{}, fmt.Errorf("reading the decoder's answer: %w", err)
	}
	if answer.Refusal != "" {
		return renditions{}, undecodable{answer.Refusal}
	}
	if answer.Failure != "" {
		return renditions{}, fmt.Errorf("in the decoder: %s", answer.Failure)
	}
	return answer.Made, nil
}

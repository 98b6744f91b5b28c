package picture

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/hagaki/hagaki/media/picture/container"
)

// The built-in HEIC, AVIF and animated WebP codecs cannot be cancelled or capped, and may be
// the system's own C libraries, so they run in a child process of this binary. It gets
// an order and the cleaned file on stdin, and answers with the renditions on stdout.
const childArgument = "--decode-picture-child"

// childOrder is a job without its file.
type childOrder struct {
	MediaType string
	Task      task
	Size      int64 // of the file
	Memory    int64
	Cores     int
}

// childAnswer is what a child that lived to the end says.
type childAnswer struct {
	Made    renditions
	Refusal string // the file's fault
	Failure string // the server's
}

func (j *job) needsChild() bool {
	return j.HEIF != nil && j.ffmpeg == nil || reanimates(j.File)
}

// RunChild returns at once, unless this process was started to decode a picture:
// then it does that and exits. The main function, or TestMain, of any program
// that uses a Processor must call it first.
func RunChild() {
	if len(os.Args) != 2 || os.Args[1] != childArgument {
		return
	}
	// A signal to the whole process group starts the server's drain, which waits for this upload.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	// The codecs print to whatever os.Stdout is when they start.
	parent := os.Stdout
	os.Stdout = os.Stderr

	made, err := obey(bufio.NewReader(os.Stdin))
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

// obey needs a buffered reader, which keeps gob from reading past the order.
func obey(parent *bufio.Reader) (renditions, error) {
	var order childOrder
	if err := gob.NewDecoder(parent).Decode(&order); err != nil {
		return renditions{}, err
	}
	runtime.GOMAXPROCS(order.Cores)
	// The collector lags behind the codecs' huge allocations, so it aims lower.
	debug.SetMemoryLimit((order.Memory + childMemory) / 2)
	if err := confine(order.Memory); err != nil {
		return renditions{}, err
	}
	data := make([]byte, order.Size)
	if _, err := io.ReadFull(parent, data); err != nil {
		return renditions{}, err
	}
	file, err := container.Clean(order.MediaType, data)
	if err != nil {
		return renditions{}, err
	}
	if order.Task == forUpload && file.HEIF != nil && tilesAtOnce(file.HEIF.Colour) > 1 {
		// Collect only for the limit: each time, every core waits for the slowest to finish its tile.
		debug.SetGCPercent(-1)
	}
	return (&job{File: file, task: order.Task}).render(context.Background())
}

// renderInChild blames the file only if the child does. One that dies or is too
// slow may have met a machine that is short of memory or time.
func (j *job) renderInChild(ctx context.Context) (renditions, error) {
	program, err := executable()
	if err != nil {
		return renditions{}, fmt.Errorf("finding the decoder: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, j.deadline)
	defer cancel()

	size := int64(len(j.Data))
	var order, out bytes.Buffer
	// Of the copies of the file that the job pays for, one is the child's.
	if err := gob.NewEncoder(&order).Encode(childOrder{j.MediaType, j.task, size, size + j.memory(), runtime.GOMAXPROCS(0)}); err != nil {
		return renditions{}, err
	}
	child := exec.CommandContext(ctx, program, childArgument)
	// The rest of the server's environment holds its secrets.
	child.Env = []string{"LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
	child.Stdin, child.Stdout = io.MultiReader(&order, bytes.NewReader(j.Data)), &out
	err = child.Run()
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return renditions{}, fmt.Errorf("the picture decoder did not finish within %v", j.deadline)
	case errors.As(err, new(*exec.ExitError)):
		return renditions{}, fmt.Errorf("the picture decoder was killed or crashed, perhaps for lack of memory: %w", err)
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

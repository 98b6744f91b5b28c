package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxInput is far above any message or password, which the server bounds.
const maxInput = 128 << 10

// console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// standard returns the process's own streams.
func standard() console { return console{os.Stdin, os.Stdout, os.Stderr} }

// descriptor returns the stream's file descriptor, if a person is at it.
func descriptor(stream any) (fd int, interactive bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// printf writes a result. Whatever came from a user or a server must have been
// through inert.
func (t console) printf(format string, args ...any) error {
	_, err := fmt.Fprintf(t.out, format, args...)
	return err
}

// notef tells the person something that is not a result.
func (t console) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(t.err, "hagaki:", inert(fmt.Sprintf(format, args...))) // There is nowhere else to say so.
}

// readText reads all of standard input as text. It takes off what shells and
// editors add: a byte order mark, carriage returns and the final line ending.
func (t console) readText(ctx context.Context) (string, error) {
	data, err := unlessInterrupted(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(transform.NewReader(t.in, unicode.BOMOverride(transform.Nop)), maxInput+1))
	})
	if err != nil {
		return "", fmt.Errorf("read standard input: %w", err)
	}
	if len(data) > maxInput {
		return "", usagef("standard input holds more than %d KiB", maxInput>>10)
	}
	return strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"), nil
}

// password reads one from standard input or, without echo, from the keyboard.
// A new one is typed twice.
func (t console) password(ctx context.Context, fromStdin, isNew bool) (string, error) {
	fd, interactive := descriptor(t.in)
	if !interactive {
		if !fromStdin {
			return "", usagef("there is no terminal to ask for the password on; pipe it in, with --password-stdin")
		}
		return t.readText(ctx)
	}
	password, err := t.askSecretly(ctx, fd, "Password: ")
	if err != nil || !isNew {
		return password, err
	}
	again, err := t.askSecretly(ctx, fd, "Again: ")
	if err == nil && again != password {
		return "", usagef("the two passwords differ")
	}
	return password, err
}

func (t console) askSecretly(ctx context.Context, fd int, prompt string) (string, error) {
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	_, _ = fmt.Fprint(t.err, prompt)
	typed, err := unlessInterrupted(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	_ = term.Restore(fd, state) // An interrupted read leaves echo off.
	_, _ = fmt.Fprintln(t.err)
	return string(typed), err
}

// unlessInterrupted lets Ctrl-C end a wait for input. A read of standard input
// cannot be cancelled, so it is left to end with the process.
func unlessInterrupted(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

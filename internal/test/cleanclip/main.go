// Cleanclip cleans one video or sound file as the server does, for the
// benchmark and for trying a new camera's files: cleanclip IN OUT.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/hagaki/hagaki/media/clip"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "cleanclip:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 2 {
		return errors.New("give the file to read and a new file to write")
	}
	in, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	c, err := clip.Open(ctx, in, info.Size())
	if err != nil {
		return err
	}
	out, err := os.OpenFile(args[1], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d×%d, %v, removed %v\n", c.MediaType, c.Width, c.Height, c.Duration, c.Removed)
	return errors.Join(c.Write(ctx, out), out.Close())
}

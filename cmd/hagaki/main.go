// Hagaki is a self-hosted chat for sharing photos. This command is its server,
// its tools and its client.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/hagaki/hagaki/media/picture"
)

// usageStatus is the exit status for a wrong command line.
const usageStatus = 2

type commands struct {
	demoCommands
	Serve serveCommand `cmd:"" help:"Run the server."`
	userCommands
	operateCommands
	clientCommands
	labCommands
}

func main() {
	picture.RunChild()
	os.Exit(run(os.Args[1:]))
}

func newParser() *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("hagaki"),
		kong.Description("A self-hosted chat for sharing photos."),
		kong.PostBuild(nameVariables),
		kong.Resolvers(kong.ResolverFunc(secretFromFile)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

func run(args []string) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser()
	kongplete.Complete(parser) // It exits if a shell is asking.
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "hagaki: %v\nRun %q to see what it takes.\n", err, helpFor(err))
		return usageStatus
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	command.BindTo(ctx, (*context.Context)(nil))
	if err = command.Run(); err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "hagaki:", err)
	var coded kong.ExitCoder
	if errors.As(err, &coded) {
		return coded.ExitCode()
	}
	return 1
}

// helpFor returns the help command for as much of the line as was understood.
func helpFor(err error) string {
	if wrong, ok := errors.AsType[*kong.ParseError](err); ok && wrong.Context.Selected() != nil {
		return wrong.Context.Selected().FullPath() + " --help"
	}
	return "hagaki --help"
}

// Command runner is what `make test` runs. It starts the servers that tests
// share, builds the binary, runs the Go and JavaScript suites, and lists what
// was skipped and why.
//
//	runner [-race] [-strict]   every suite
//	runner COMMAND [ARG…]      one command, with the shared servers in its environment
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

func main() {
	race := flag.Bool("race", false, "use the race detector, then run the tests that exclude it")
	strict := flag.Bool("strict", false, "count a skip as a failure")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)

	var s session
	passed := s.step(func() {
		if startServers(&s); s.Failed() {
			s.Fatalf("the shared servers did not start")
		}
		if flag.NArg() > 0 {
			s.check(command(ctx, flag.Arg(0), flag.Args()[1:]...).Run())
			return
		}
		s.check(os.Chdir(testenv.Root(&s)))
		s.check(os.Setenv(testenv.BinaryVariable, testenv.Hagaki(&s)))
		r := newReport(os.Stdout)
		goSuites(ctx, r, *race)
		nodeSuites(ctx, r)
		if !r.close(*strict) {
			s.abort()
		}
	})
	s.cleanUp()
	stop()
	if !passed {
		os.Exit(1)
	}
}

// startServers starts each shared server that is installed and that the
// environment does not already name. Tests report the absent ones themselves.
func startServers(s *session) {
	if os.Getenv(testenv.PostgresVariable) == "" {
		s.step(func() {
			// No test crashes this server, so it need not wait for the disk.
			server := testenv.StartPostgres(s, "fsync=off", "max_connections=500")
			s.check(os.Setenv(testenv.PostgresVariable, server.URL))
		})
	}
	if os.Getenv(testenv.MinIOVariable) == "" {
		s.step(func() { s.check(os.Setenv(testenv.MinIOVariable, testenv.StartMinIO(s).Endpoint)) })
	}
}

func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

func errorf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

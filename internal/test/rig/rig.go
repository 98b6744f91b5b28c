// Package rig owns the means to test the built binary from outside: nodes,
// signed-in clients, sockets, a push service and a faulty network.
//
//	node := rig.Start(t)
//	ana, ben := node.Person("ana"), node.Person("ben")
//	room := ana.CreateRoom("trip", ben)
//	socket := ben.Dial()
//	socket.Join(room)
//	ana.Send(room, "key-1", "hello")
//	event := socket.Await("message")
//
// A method that returns no error fails the test on one, and so belongs on the
// test's goroutine. Everything ends with the test that made it.
package rig

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Patience bounds every wait. Only a hang reaches it.
const Patience = time.Minute

// Main is the TestMain of a package that uses the rig.
func Main(m *testing.M) {
	// Pebble has no way to stop its validator.
	goleak.VerifyTestMain(closingIdle{m}, goleak.IgnoreTopFunction("github.com/letsencrypt/pebble/v2/va.VAImpl.processTasks"))
}

type closingIdle struct{ *testing.M }

func (m closingIdle) Run() int {
	defer http.DefaultClient.CloseIdleConnections()
	return m.M.Run()
}

// Until waits for a condition, which it checks on the calling goroutine.
func Until(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs `hagaki args…` to its end.
func Run(t testing.TB, stdin string, args ...string) Result {
	t.Helper()
	return RunWith(t, nil, stdin, args...)
}

// RunWith is Run with "NAME=value" pairs added to the environment.
func RunWith(t testing.TB, env []string, stdin string, args ...string) Result {
	t.Helper()
	binary := testenv.Hagaki(t)
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(testenv.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	require.NoError(t, ctx.Err(), "hagaki %v did not end:\n%s%s", args, &stdout, &stderr)
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

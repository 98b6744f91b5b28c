package rig

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

// Password is that of every person whom the rig adds.
const Password = "correct horse battery staple"

// Node is one `hagaki serve`. Kill is SIGKILL, Stop is SIGTERM, and Start brings
// it back on the same address and data.
type Node struct {
	*testenv.Process
	Addr string // host:port
	URL  string
	Data string // the data folder

	t     testing.TB
	flags []string
}

// Start starts a node with the given flags, and waits until it is ready. Rate
// limits are off, unless the flags have --no-rate-limit=false.
func Start(t testing.TB, flags ...string) *Node {
	t.Helper()
	n := New(t, flags...)
	n.Start()
	return n
}

// New returns a node that is not yet started.
func New(t testing.TB, flags ...string) *Node {
	t.Helper()
	n := &Node{t: t, flags: flags, Addr: valueOf(flags, "--listen"), Data: valueOf(flags, "--data")}
	args := append([]string{"serve"}, flags...)
	if n.Addr == "" {
		n.Addr = testenv.FreeAddress(t)
		args = append(args, "--listen", n.Addr)
	}
	if n.Data == "" {
		n.Data = t.TempDir()
		args = append(args, "--data", n.Data)
	}
	n.URL = "http://" + n.Addr
	n.Process = testenv.NewProcess(t, testenv.Spec{
		Path: testenv.Hagaki(t), Args: args, Env: []string{"HAGAKI_NO_RATE_LIMIT=true"},
		Ready: testenv.Answers(n.URL + "/readyz"),
	})
	return n
}

// Shared returns the flags for a new database and bucket on the shared
// PostgreSQL and MinIO. Nodes started with the same ones are a cluster.
func Shared(t testing.TB) []string {
	t.Helper()
	return append(testenv.MinIO(t).Flags(), "--database", testenv.Postgres(t))
}

// Cluster starts count nodes at the same moment, and waits for them all.
func Cluster(t testing.TB, count int, flags ...string) []*Node {
	t.Helper()
	nodes := make([]*Node, count)
	for i := range nodes {
		nodes[i] = New(t, flags...)
	}
	for _, n := range nodes {
		n.Launch()
	}
	for _, n := range nodes {
		n.AwaitReady()
	}
	return nodes
}

// Restart kills the node and starts it again.
func (n *Node) Restart() {
	n.t.Helper()
	n.Kill()
	n.Start()
}

// StoreFlags returns the flags that give another command this node's database.
func (n *Node) StoreFlags() []string {
	if database := valueOf(n.flags, "--database"); database != "" {
		return []string{"--data", n.Data, "--database", database}
	}
	return []string{"--data", n.Data}
}

// AddUser runs `hagaki user add`, with any further flags.
func (n *Node) AddUser(name string, flags ...string) {
	n.t.Helper()
	result := Run(n.t, Password+"\n", slices.Concat([]string{"user", "add", name, "--password-stdin"}, n.StoreFlags(), flags)...)
	require.Zero(n.t, result.Code, result.Stderr)
}

// Person adds a person, with any further flags of `user add`, and signs them in.
func (n *Node) Person(name string, flags ...string) *Client {
	n.t.Helper()
	n.AddUser(name, flags...)
	return n.SignIn(name)
}

// SignIn signs a person in on a new device.
func (n *Node) SignIn(name string) *Client {
	n.t.Helper()
	return Stranger(n.t, n.URL).SignIn(name)
}

func valueOf(flags []string, name string) string {
	if i := slices.Index(flags, name); i >= 0 {
		return flags[i+1]
	}
	return ""
}

package faults

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// smallDisk is a tmpfs in a private mount namespace, which a sleeping process
// keeps alive across the kills of the node that lives on it.
type smallDisk struct {
	t      *testing.T
	dir    string // inside the namespace
	holder *testenv.Process
}

func newSmallDisk(t *testing.T, size string) *smallDisk {
	unshare := testenv.Program(t, "unshare")
	d := &smallDisk{t: t, dir: t.TempDir()}
	mount := func(then string) []string {
		return []string{"--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size="$1" tmpfs "$0" && ` + then, d.dir, size}
	}
	if exec.Command(unshare, mount("true")...).Run() != nil {
		t.Skip("needs Linux with user namespaces")
	}
	d.holder = testenv.NewProcess(t, testenv.Spec{
		Path: unshare, Args: mount(`touch "$0/mounted" && exec sleep infinity`),
		Ready: func(context.Context) error {
			_, err := os.Stat(d.outside("mounted"))
			return err
		},
	})
	d.holder.Start()
	return d
}

// outside is the path by which this process reaches a file on the disk.
func (d *smallDisk) outside(name string) string {
	return filepath.Join(fmt.Sprintf("/proc/%d/root", d.holder.PID()), d.dir, name)
}

// host moves a node and its data onto the disk, until leave moves them back.
func (d *smallDisk) host(node *rig.Node) (leave func()) {
	move := func(from, to string, spec testenv.Spec) {
		node.Kill()
		require.NoError(d.t, os.RemoveAll(to))
		require.NoError(d.t, os.CopyFS(to, os.DirFS(from)))
		node.Spec = spec
		node.Start()
	}
	plain, inside := node.Spec, node.Spec
	inside.Name, inside.Path = "hagaki", testenv.Program(d.t, "nsenter")
	inside.Args = d.entering(plain.Args...)
	move(node.Data, d.outside("data"), inside)
	return func() { move(d.outside("data"), node.Data, plain) }
}

// entering returns nsenter's arguments for running `hagaki args…` on the disk's data.
func (d *smallDisk) entering(args ...string) []string {
	return slices.Concat(
		[]string{"--target", strconv.Itoa(d.holder.PID()), "--user", "--mount", "--preserve-credentials", testenv.Hagaki(d.t)},
		args, []string{"--data", filepath.Join(d.dir, "data")})
}

// fill takes all the space that is free.
func (d *smallDisk) fill() {
	file, err := os.OpenFile(d.outside("filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(d.t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(d.t, err, syscall.ENOSPC)
}

func (d *smallDisk) free() { require.NoError(d.t, os.Remove(d.outside("filler"))) }

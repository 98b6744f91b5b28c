//go:build !race

package faults

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// cgroupFiles names a memory controller's files.
type cgroupFiles struct {
	// own finds this process's group in /proc/self/cgroup, as a path under mount.
	own                  string
	mount                string
	limit, swap          string
	peak, events, inHeap string
}

var cgroupVersions = []cgroupFiles{
	{`(?m):memory:(.*)$`, "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.swappiness", "memory.max_usage_in_bytes", "memory.oom_control", "rss"},
	{`(?m)^0::(.*)$`, "/sys/fs/cgroup", "memory.max", "memory.swap.max", "memory.peak", "memory.events", "anon"},
}

// A cgroup caps the memory of a node and its children.
type cgroup struct {
	cgroupFiles
	t   *testing.T
	dir string
}

func newCgroup(t *testing.T, limit int64) *cgroup {
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for _, files := range cgroupVersions {
		own := regexp.MustCompile(files.own).FindSubmatch(groups)
		if own == nil {
			continue
		}
		// Version 2 gives no controller to the children of a group that has processes, so a sibling is tried too.
		for _, parent := range []string{string(own[1]), filepath.Dir(string(own[1]))} {
			parent = filepath.Join(files.mount, parent)
			if _, err := os.Stat(filepath.Join(parent, "cgroup.procs")); err != nil {
				continue
			}
			dir, err := os.MkdirTemp(parent, "hagaki-test-")
			if err != nil {
				continue
			}
			t.Cleanup(func() {
				require.Eventually(t, func() bool { return os.Remove(dir) == nil }, rig.Patience, 10*time.Millisecond)
			})
			if os.WriteFile(filepath.Join(dir, files.limit), strconv.AppendInt(nil, limit, 10), 0) == nil {
				_ = os.WriteFile(filepath.Join(dir, files.swap), []byte("0"), 0) // A kernel without swap has no such file.
				return &cgroup{files, t, dir}
			}
		}
	}
	t.Skip("needs Linux with a cgroup memory controller that this user may write to")
	return nil
}

// wrap makes a program start inside the group.
func (c *cgroup) wrap(spec testenv.Spec) testenv.Spec {
	spec.Args = slices.Concat([]string{"-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(c.dir, "cgroup.procs"), spec.Path}, spec.Args)
	spec.Name, spec.Path = "hagaki", testenv.Program(c.t, "sh")
	return spec
}

// read returns the number after a name in a file or, with no name, its first. It is -1 if there is none.
func (c *cgroup) read(file, name string) int64 {
	text, _ := os.ReadFile(filepath.Join(c.dir, file))
	found := regexp.MustCompile(`(?m)^` + name + ` ?(\d+)`).FindSubmatch(text)
	if found == nil {
		return -1
	}
	n, _ := strconv.ParseInt(string(found[1]), 10, 64)
	return n
}

func (c *cgroup) kills() int64 { return c.read(c.events, "oom_kill") }

// watch samples the memory that cannot be reclaimed, until it is asked for the peak.
func (c *cgroup) watch() (peak func() int64) {
	ctx, stop := context.WithCancel(c.t.Context())
	var sampling sync.WaitGroup
	var most int64
	sampling.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			most = max(most, c.read("memory.stat", c.inHeap))
		}
	})
	return func() int64 {
		stop()
		sampling.Wait()
		return most
	}
}

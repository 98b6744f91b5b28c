// Package testenv owns what tests need from outside Go: real servers, other
// programs, the sample photos and the built binary.
//
// A function whose part is absent skips the test with a message that starts
// with "needs". `make test` lists those messages, and CI fails on any.
package testenv

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// T is the part of testing.TB that this package uses. The test runner, which
// starts the shared servers outside any test, implements it too.
type T interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Skipf(format string, args ...any)
}

// The variables through which the test runner hands tests what they share.
const (
	PostgresVariable = "HAGAKI_TEST_POSTGRES" // a superuser's URL
	MinIOVariable    = "HAGAKI_TEST_MINIO"    // an endpoint that takes AccessKey and SecretKey
	BinaryVariable   = "HAGAKI_TEST_BINARY"
)

// Root returns the checkout's top folder.
func Root(t T) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for {
		// Not go.mod: bench has one of its own.
		if _, err := os.Stat(filepath.Join(dir, "internal", "test", "testenv")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatalf("the working directory is outside the checkout")
		}
		dir = parent
	}
}

// Program returns the path of a program in the checkout's .tools or on PATH.
func Program(t T, name string) string {
	t.Helper()
	// Debian keeps servers in /usr/sbin, which is on root's PATH alone.
	for _, candidate := range []string{filepath.Join(Root(t), ".tools", "bin", name), name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Skipf("needs the program %s", name)
	return ""
}

// Photos returns the folder of sample photos: $HAGAKI_TEST_PHOTOS, or
// shared/photos beside the checkout.
func Photos(t T) string {
	t.Helper()
	dir := os.Getenv("HAGAKI_TEST_PHOTOS")
	if dir == "" {
		dir = filepath.Join(Root(t), "..", "shared", "photos")
	}
	if _, err := os.Stat(filepath.Join(dir, "manifest.tsv")); err != nil {
		t.Skipf("needs the sample photos in ../shared/photos or $HAGAKI_TEST_PHOTOS")
	}
	return dir
}

// Samples returns a folder of sample files, such as "clips", beside that of the photos.
func Samples(t T, name string) string {
	t.Helper()
	dir := filepath.Join(Photos(t), "..", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("needs the sample files in ../shared/%s", name)
	}
	return dir
}

var build struct {
	sync.Mutex
	path string
}

// Hagaki returns the path of the built binary: $HAGAKI_TEST_BINARY, or else
// one that the first call builds.
func Hagaki(t T) string {
	t.Helper()
	if path := os.Getenv(BinaryVariable); path != "" {
		return path
	}
	build.Lock()
	defer build.Unlock()
	if build.path != "" {
		return build.path
	}
	root := Root(t)
	path := filepath.Join(root, ".cache", "hagaki")
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))

	// Packages are tested in parallel. Under the lock the second finds the
	// binary up to date, and leaves alone a file that the first is running.
	lock, err := os.Create(path + ".lock")
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/hagaki")
	cmd.Dir = root
	run(t, cmd)
	build.path = path
	return path
}

// run runs a command to its end and returns what it wrote to standard output.
func run(t T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// tempDir is unlike testing.T's in that its parent lets every user in.
func tempDir(t T) string {
	t.Helper()
	parent := os.TempDir()
	if closedAbove(parent) != "" {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "hagaki-test-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

// freshName is valid as the name of a database and of a bucket.
func freshName() string {
	return "test" + strings.ToLower(rand.Text()[:16])
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

package testenv

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of a new empty database on the shared server, and
// drops it after the test.
func Postgres(t T) string {
	t.Helper()
	shared := os.Getenv(PostgresVariable)
	if shared == "" {
		t.Skipf("needs PostgreSQL (make test starts one where micromamba exists, or set $%s)", PostgresVariable)
	}
	u, err := url.Parse(shared)
	must(t, err)
	name := freshName()
	must(t, execSQL(context.Background(), shared, "CREATE DATABASE "+name))
	t.Cleanup(func() { must(t, execSQL(context.Background(), shared, "DROP DATABASE "+name+" WITH (FORCE)")) })
	u.Path = "/" + name
	return u.String()
}

// PostgresServer is a PostgreSQL of one test's own. Kill is an immediate
// shutdown, after which Start goes through crash recovery.
type PostgresServer struct {
	*Process
	Addr string
	URL  string // of an empty database, as a superuser who needs no password
}

// StartPostgres starts a PostgreSQL with the given "name=value" settings.
func StartPostgres(t T, settings ...string) *PostgresServer {
	t.Helper()
	initdb, err := filepath.EvalSymlinks(Program(t, "initdb"))
	must(t, err)
	bin, dir := filepath.Dir(initdb), tempDir(t)

	// PostgreSQL refuses to run as root, so root runs it as nobody.
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(dir, nobody, nobody))
		if !openToAll(bin) {
			bin = copyInstallation(t, filepath.Dir(bin), dir)
		}
	}

	// A linguistic collation, as in most installations, shows up any query that
	// counts on SQLite's byte order.
	data := filepath.Join(dir, "data")
	cmd := exec.Command(filepath.Join(bin, "initdb"), "--pgdata", data, "--username=hagaki", "--auth=trust",
		"--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US")
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	run(t, cmd)

	s := &PostgresServer{Addr: FreeAddress(t)}
	s.URL = "postgres://hagaki@" + s.Addr + "/postgres?sslmode=disable"
	host, port, _ := net.SplitHostPort(s.Addr)
	args := []string{"-D", data, "-h", host, "-p", port, "-c", "unix_socket_directories="}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	s.Process = StartProcess(t, Spec{
		Path: filepath.Join(bin, "postgres"), Args: args, Dir: dir, User: user,
		StopSignal: syscall.SIGINT, KillSignal: syscall.SIGQUIT,
		Ready: func(ctx context.Context) error { return execSQL(ctx, s.URL, "SELECT 1") },
	})
	return s
}

// copyInstallation copies PostgreSQL from a prefix that only root may enter
// into dir, and returns the copy's bin. PostgreSQL finds its libraries and
// data relative to its program.
func copyInstallation(t T, prefix, dir string) string {
	t.Helper()
	run(t, exec.Command("cp", "-a", filepath.Join(prefix, "lib"), filepath.Join(prefix, "share"), dir))
	bin := filepath.Join(dir, "bin")
	must(t, os.Mkdir(bin, 0o755))
	run(t, exec.Command("cp", filepath.Join(prefix, "bin", "initdb"), filepath.Join(prefix, "bin", "postgres"), bin))
	return bin
}

func execSQL(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

package testenv

import (
	"context"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	wrapper := unprivileged(t, filepath.Dir(bin), dir)

	// A linguistic collation, as in most installations, shows up any query that
	// counts on SQLite's byte order.
	data := filepath.Join(dir, "data")
	line := slices.Concat(wrapper, []string{initdb, "--pgdata", data, "--username=hagaki", "--auth=trust",
		"--no-sync", "--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"})
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = dir
	run(t, cmd)

	s := &PostgresServer{Addr: FreeAddress(t)}
	s.URL = "postgres://hagaki@" + s.Addr + "/postgres?sslmode=disable"
	host, port, _ := net.SplitHostPort(s.Addr)
	line = append(wrapper, filepath.Join(bin, "postgres"), "-D", data, "-h", host, "-p", port, "-c", "unix_socket_directories=")
	for _, setting := range settings {
		line = append(line, "-c", setting)
	}
	s.Process = StartProcess(t, Spec{
		Name: "postgres", Path: line[0], Args: line[1:], Dir: dir,
		StopSignal: syscall.SIGINT, KillSignal: syscall.SIGQUIT,
		Ready: func(ctx context.Context) error { return execSQL(ctx, s.URL, "SELECT 1") },
	})
	return s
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

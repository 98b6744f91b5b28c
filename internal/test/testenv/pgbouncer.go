package testenv

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// StartPgBouncer puts PgBouncer, in the given pool_mode, before the database at
// a URL. It returns the URL that goes through it.
func StartPgBouncer(t T, database, mode string) string {
	t.Helper()
	program, dir := Program(t, "pgbouncer"), tempDir(t)
	u, err := url.Parse(database)
	must(t, err)
	target := fmt.Sprintf("%s = host=%s port=%s user=%s", strings.TrimPrefix(u.Path, "/"), u.Hostname(), u.Port(), u.User.Username())
	if password, ok := u.User.Password(); ok {
		target += " password=" + password
	}
	u.Host = FreeAddress(t)
	host, port, _ := net.SplitHostPort(u.Host)
	settings := filepath.Join(dir, "pgbouncer.ini")
	must(t, os.WriteFile(settings, fmt.Appendf(nil,
		"[databases]\n%s\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = %s\n",
		target, host, port, mode), 0o644))
	line := append(unprivileged(t, filepath.Dir(program), dir), program, settings)
	StartProcess(t, Spec{
		Name: "pgbouncer", Path: line[0], Args: line[1:], Dir: dir,
		Ready: func(ctx context.Context) error { return execSQL(ctx, u.String(), "SELECT 1") },
	})
	return u.String()
}

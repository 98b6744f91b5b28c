package load

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func postgresRow() Row {
	const nodes, single = "two nodes on PostgreSQL", "one on SQLite"
	return Row{
		ID: "postgres", Work: "The 16 senders, through two PostgreSQL nodes",
		prepare: func(*stage) ([]side, error) {
			bin, err := findPostgres()
			throughNodes := func(s *stage) (sample, error) { return sendToPostgres(s, bin) }
			return []side{{nodes, throughNodes}, {single, sendToSQLite}}, err
		},
		figures: []figure{
			{sendRate, nodes, single, atLeast(0.5)},
			{ackP99, nodes, single, nil},
			{sendCPU, nodes, single, nil},
		},
	}
}

// sendToPostgres gives each node half of the senders, so the two contend for the one room.
func sendToPostgres(s *stage, bin string) (sample, error) {
	database, err := startPostgres(s, bin)
	if err != nil {
		return nil, err
	}
	first, err := populate(s, senderCount, senderCount, "--database", "postgres://bench@"+database.address+"/postgres?sslmode=disable")
	if err != nil {
		return nil, err
	}
	second, err := first.serve(s)
	if err != nil {
		return nil, err
	}
	nodes := []*hagaki{first, second}
	connect := func(i int) (sender, error) { return nodes[i%2].sender(i, 0) }
	return sendFlatOut(s, connect, first.server, second.server, database)
}

// findPostgres returns the folder of PostgreSQL's programs: from PATH, the project's tools or Debian.
func findPostgres() (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is valid
	for _, name := range append([]string{"initdb", "../.tools/bin/initdb"}, debian...) {
		if path, err := exec.LookPath(name); err == nil {
			if path, err = filepath.EvalSymlinks(path); err != nil {
				return "", err
			}
			return filepath.Abs(filepath.Dir(path))
		}
	}
	return "", errors.New("needs PostgreSQL's initdb on PATH")
}

// startPostgres starts a new cluster with the default settings, which sync every commit.
func startPostgres(s *stage, bin string) (*server, error) {
	// The folder lies beside the run's own, which only their owner may enter.
	data, err := os.MkdirTemp(s.Disk, "hagaki-bench-postgres")
	if err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, func() { os.RemoveAll(data) })
	var user *syscall.Credential
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(data, nobody, nobody); err != nil {
			return nil, err
		}
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.SysProcAttr = data, &syscall.SysProcAttr{Credential: user}
		return cmd
	}
	if out, err := command("initdb", "-D", data, "-U", "bench", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, out)
	}
	var host, port string
	v, err := s.start(func(address, _ string) *exec.Cmd {
		host, port, _ = net.SplitHostPort(address) // it came from a listener
		return command("postgres", "-D", data, "-h", host, "-p", port, "-c", "unix_socket_directories=")
	})
	if err != nil {
		return nil, err
	}
	return v, v.Await(s.ctx, func() error {
		return command("pg_isready", "-h", host, "-p", port, "-U", "bench", "-d", "postgres").Run()
	})
}

package load

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func postgresRow() Row {
	return nodesRow("postgres", "The 16 senders into one room, through two PostgreSQL nodes", senderCount, 1, 0.5)
}

func roomsRow() Row {
	return nodesRow("rooms", "64 senders into 100 rooms, through two PostgreSQL nodes", 64, 100, 0.7)
}

func nodesRow(id, work string, senders, rooms int, target float64) Row {
	const nodes, single = "two nodes on PostgreSQL", "one on SQLite"
	return Row{
		ID: id, Work: work,
		prepare: func(*stage) ([]side, error) {
			bin, err := findPostgres()
			return []side{
				{nodes, func(s *stage) (sample, error) {
					database, err := startPostgres(s, bin)
					if err != nil {
						return nil, err
					}
					return sendToRooms(s, senders, rooms, database)
				}},
				{single, func(s *stage) (sample, error) { return sendToRooms(s, senders, rooms, nil) }},
			}, err
		},
		figures: []figure{
			{sendRate, nodes, single, atLeast(target)},
			{ackP99, nodes, single, nil},
			{sendCPU, nodes, single, nil},
		},
	}
}

// sendToRooms has every sender go through all the rooms, in an order of its own. With a database,
// each of two nodes has half of the senders, so they contend for the rooms.
func sendToRooms(s *stage, senders, rooms int, database *server) (sample, error) {
	var flags []string
	if database != nil {
		flags = []string{"--database", "postgres://bench@" + database.address + "/postgres?sslmode=disable"}
	}
	first, err := populate(s, senders, senders, flags...)
	for err == nil && len(first.rooms) < rooms {
		err = first.addRoom(0, senders)
	}
	if err != nil {
		return nil, err
	}
	nodes, servers := []*hagaki{first}, []*server{first.server}
	if database != nil {
		second, err := first.serve(s)
		if err != nil {
			return nil, err
		}
		nodes, servers = append(nodes, second), append(servers, second.server, database)
	}
	connect := func(i int) (sender, error) { return nodes[i%len(nodes)].sender(i, rand.Perm(rooms)...) }
	return sendFlatOut(s, senders, connect, servers...)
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

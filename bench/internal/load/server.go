package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hagaki/hagaki/bench/internal/proc"
)

// setUpAtOnce is how many connections make accounts, rooms and sockets before a measurement.
const setUpAtOnce = 32

// server is a process under measurement.
type server struct {
	*proc.Process
	stage   *stage
	address string
	debug   string // the URL of its /debug/pprof/
	profile bool
	client  *http.Client
	// catchUp, unless nil, waits for the work that the server puts off for long.
	catchUp func() error
}

// start runs the command that launch makes for a main and a debug address. It does not wait for it.
func (s *stage) start(launch func(address, debug string) *exec.Cmd) (*server, error) {
	addresses, err := proc.FreeAddresses(2)
	if err != nil {
		return nil, err
	}
	p, err := proc.Start(launch(addresses[0], addresses[1]), s.Dir)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: setUpAtOnce}}
	s.cleanups = append(s.cleanups, p.Stop, client.CloseIdleConnections)
	return &server{Process: p, stage: s, address: addresses[0], debug: "http://" + addresses[1], client: client}, nil
}

func (s *stage) startPeer(name string) (*server, error) {
	peer, err := s.start(func(address, debug string) *exec.Cmd {
		return exec.Command(s.Self, "peer", name, address, debug, s.Dir)
	})
	if err != nil {
		return nil, err
	}
	return peer, peer.awaitReady(peer.debug)
}

func (v *server) awaitReady(origin string) error {
	return v.Await(v.stage.ctx, func() error {
		_, err := v.fetch(http.MethodGet, origin+"/readyz", "", nil)
		return err
	})
}

// fetch returns the body of a successful answer. body is nil, raw bytes, or a value to send as JSON.
func (v *server) fetch(method, url, token string, body any) (answer []byte, err error) {
	raw, isRaw := body.([]byte)
	if body != nil && !isRaw {
		if raw, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(v.stage.ctx, method, url, bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	if body != nil && !isRaw {
		request.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := v.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.300s", method, request.URL.Path, response.Status, answer)
	}
	return answer, err
}

func cpuOf(servers []*server) (total time.Duration, err error) {
	for _, v := range servers {
		used, err := v.CPU()
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

// settle waits until the servers have all but stopped working, and returns their CPU time so far.
func (s *stage) settle(servers ...*server) (time.Duration, error) {
	for _, v := range servers {
		if v.catchUp != nil {
			if err := v.catchUp(); err != nil {
				return 0, err
			}
		}
	}
	// The pause outlasts the short timers by which a server puts work off.
	pause := max(s.duration(300*time.Millisecond), 30*time.Millisecond)
	before, err := cpuOf(servers)
	for err == nil {
		var after time.Duration
		if err = s.sleep(pause); err == nil {
			after, err = cpuOf(servers)
		}
		if err == nil && after-before < pause/20 {
			return after, nil
		}
		before = after
	}
	return 0, err
}

// cost is what some work took.
type cost struct {
	elapsed   time.Duration
	cpu       time.Duration // the servers', with whatever the work left them to do afterwards
	generator time.Duration // this process's CPU time
}

// measure runs work between two moments at which the servers are at rest.
func (s *stage) measure(work func() error, servers ...*server) (cost, error) {
	before, err := s.settle(servers...)
	if err != nil {
		return cost{}, err
	}
	var done atomic.Bool
	defer done.Store(true)
	profiled := s.profileUntil(&done, servers)

	start, own := time.Now(), proc.OwnCPU()
	if err := work(); err != nil {
		return cost{}, err
	}
	c := cost{elapsed: time.Since(start), generator: proc.OwnCPU() - own}
	after, err := s.settle(servers...)
	c.cpu = after - before
	done.Store(true)
	<-profiled
	return c, err
}

// profileUntil saves CPU profiles back to back, since net/http/pprof must be told a profile's
// length beforehand. The channel closes after the last.
func (s *stage) profileUntil(done *atomic.Bool, servers []*server) <-chan struct{} {
	finished := make(chan struct{})
	s.background(func() error {
		defer close(finished)
		return s.each(len(servers), len(servers), func(i int) error {
			for servers[i].profile && !done.Load() {
				if err := servers[i].saveProfile("cpu", "profile?seconds=1"); err != nil {
					return err
				}
			}
			return nil
		})
	})
	return finished
}

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

func (v *server) saveProfile(kind, path string) error {
	profile, err := v.fetch(http.MethodGet, v.debug+"/debug/pprof/"+path, "", nil)
	if err != nil {
		return err
	}
	name := notInFileNames.ReplaceAllString(strings.ToLower(v.stage.name), "-")
	file, err := os.CreateTemp(v.stage.Profiles, name+"."+kind+".*.pprof")
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Write(profile)
	return err
}

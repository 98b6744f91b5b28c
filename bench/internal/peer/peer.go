// Package peer holds the servers that Hagaki is compared with. Each runs in a process of its own,
// which is the benchmark's program started again as "bench peer NAME ADDRESS DEBUG_ADDRESS DIR".
package peer

import (
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"
)

// Run serves as the peer that args name, until the process is ended. The debug address answers
// /readyz and /debug/pprof/, as Hagaki's does.
func Run(args []string) error {
	if len(args) != 4 {
		return fmt.Errorf("a peer takes a name, two addresses and a folder, not %q", args)
	}
	name, address, debugAddress, dir := args[0], args[1], args[2], args[3]
	failed := make(chan error, 2)
	serve := func(address string, h http.Handler) error {
		l, err := net.Listen("tcp", address)
		if err == nil {
			go func() { failed <- (&http.Server{Handler: h, ReadHeaderTimeout: time.Minute}).Serve(l) }()
		}
		return err
	}

	var (
		handler http.Handler
		err     error
	)
	switch name {
	case "jetstream":
		err = startJetStream(address, dir)
	case "bare-push":
		handler = barePush()
	default:
		handler, err = newCentrifuge(name)
	}
	if handler != nil {
		err = serve(address, handler)
	}
	if err != nil {
		return err
	}

	debug := http.NewServeMux()
	debug.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	debug.HandleFunc("/debug/pprof/", pprof.Index)
	if err := serve(debugAddress, debug); err != nil {
		return err
	}
	return <-failed
}

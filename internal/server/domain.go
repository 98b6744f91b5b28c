package server

import (
	"context"
	"fmt"
	"net"

	"github.com/hagaki/hagaki/internal/certs"
)

// domain is what --domain adds to a node. --listen stays as it is, for health
// checks and for commands on the same machine.
type domain struct {
	keeper *certs.Keeper
	// plain is nil if port 80 could not be had.
	secure, plain net.Listener
}

func (s *Server) openDomain(ctx context.Context) (err error) {
	if s.cfg.Domain == "" {
		return nil
	}
	d := &s.domain
	if d.secure, err = net.Listen("tcp", s.cfg.HTTPSListen); err != nil {
		return fmt.Errorf("--domain cannot listen on %q: %w; %s", s.cfg.HTTPSListen, err, lowPortAdvice("--https-listen"))
	}
	if d.plain, err = net.Listen("tcp", s.cfg.HTTPListen); err != nil {
		s.env.Log.Warn("plain HTTP will not be redirected; "+lowPortAdvice("--http-listen"), "error", err)
	}
	if d.keeper, err = certs.New(ctx, s.db, s.env.Log, s.cfg.Domain, s.cfg.ACMEDirectory); err != nil {
		return err
	}
	s.workers = append(s.workers, d.keeper.Run)
	return nil
}

func lowPortAdvice(flag string) string {
	return "stop any other web server, allow low ports with `sudo setcap cap_net_bind_service=+ep` on this program, " +
		"or forward the port to another and give " + flag
}

// certificateTrouble says why the certificate could not be obtained or renewed, if so.
func (s *Server) certificateTrouble(ctx context.Context) (string, error) {
	if s.domain.keeper == nil {
		return "", nil
	}
	return s.domain.keeper.Trouble(ctx)
}

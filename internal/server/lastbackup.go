package server

import (
	"context"

	"github.com/hagaki/hagaki/internal/lastbackup"
)

func (s *Server) openLastBackup(context.Context) error {
	record := lastbackup.New(s.db, s.env)
	s.mounts = append(s.mounts, func(r routers) { record.Routes(r.signedIn) })
	return nil
}

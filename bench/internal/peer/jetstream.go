package peer

import (
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// startJetStream starts one NATS server that, like Hagaki, syncs a message before it acks it.
func startJetStream(address, dir string) error {
	var options server.Options
	config := fmt.Sprintf("listen: %q\njetstream { store_dir: %q, sync_interval: always }", address, dir)
	if err := options.ProcessConfigString(config); err != nil {
		return err
	}
	if !options.SyncAlways {
		return errors.New("NATS ignored sync_interval")
	}
	s, err := server.NewServer(&options)
	if err != nil {
		return err
	}
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("NATS did not start")
	}
	return nil
}

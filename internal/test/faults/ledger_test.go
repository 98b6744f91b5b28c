package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
)

// ledger reads the notifier's records from its tables. The API tells them one
// message and one person at a time, which a soak cannot afford.
type ledger struct {
	t  *testing.T
	db *db.DB
}

func (w *world) openLedger() ledger {
	cfg := db.Config{Dir: w.nodes[0].Data}
	if w.postgres != nil {
		cfg.URL = w.postgres.URL
	}
	d, err := db.Open(w.t.Context(), cfg)
	require.NoError(w.t, err)
	return ledger{w.t, d}
}

func (l ledger) close() { require.NoError(l.t, l.db.Close()) }

// waiting counts the notifications that are still to be sent.
func (l ledger) waiting() (count int64) {
	const query = `SELECT (SELECT count(*) FROM push_outbox) + (SELECT count(*) FROM push_deliveries WHERE lane IS NOT NULL)`
	require.NoError(l.t, l.db.QueryRow(l.t.Context(), query).Scan(&count))
	return count
}

func (l ledger) delivered(rooms map[string]Room) map[Delivery]int {
	texts := map[string]string{}
	for _, room := range rooms {
		for _, m := range room.Log {
			texts[m.ID] = m.Text
		}
	}
	deliveries := map[Delivery]int{}
	const query = `SELECT message_id, device_id FROM push_deliveries WHERE status = 'delivered'`
	require.NoError(l.t, l.db.With(l.t.Context()).Each(query, nil, func(row db.Row) error {
		var message, device string
		err := row.Scan(&message, &device)
		deliveries[Delivery{texts[message], device}]++
		return err
	}))
	return deliveries
}

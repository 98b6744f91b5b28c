package load

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hagaki/hagaki/bench/internal/report"
)

const senderCount = 16

var (
	sendRate = metric{"Rate", "sends/s"}
	ackP99   = metric{"Ack p99", "ms"}
	sendCPU  = metric{"Server CPU", "µs a send"}
)

func sendsRow() Row {
	const peer = "JetStream"
	return Row{
		ID: "sends", Work: "Durable, deduplicated sends from 16 senders into one room",
		prepare: func(*stage) ([]side, error) {
			return []side{{hagakiSide, sendToSQLite}, {peer, sendToJetStream}}, nil
		},
		figures: []figure{
			{sendRate, hagakiSide, peer, atLeast(2)},
			{ackP99, hagakiSide, peer, atMost(1)},
			{sendCPU, hagakiSide, peer, atMost(1)},
		},
	}
}

type ack struct {
	RoomID    string
	Seq       int64
	MessageID string
	Duplicate bool
}

// sender sends one message under a key of its own, and waits for the ack.
type sender func(key int, text string) (ack, error)

func sendToSQLite(s *stage) (sample, error) {
	h, err := populate(s, senderCount, senderCount)
	if err != nil {
		return nil, err
	}
	return sendFlatOut(s, senderCount, func(i int) (sender, error) { return h.sender(i, 0) }, h.server)
}

func sendToJetStream(s *stage) (sample, error) {
	v, err := s.startPeer("jetstream")
	if err != nil {
		return nil, err
	}
	return sendFlatOut(s, senderCount, func(i int) (sender, error) {
		conn, err := nats.Connect(v.address, nats.NoReconnect())
		if err != nil {
			return nil, err
		}
		s.cleanups = append(s.cleanups, conn.Close)
		js, err := jetstream.New(conn)
		if err == nil && i == 0 {
			_, err = js.CreateStream(s.ctx, jetstream.StreamConfig{Name: "room", Storage: jetstream.FileStorage, Duplicates: roundLimit})
		}
		return func(key int, text string) (ack, error) {
			a, err := js.Publish(s.ctx, "room", []byte(text), jetstream.WithMsgID(strconv.Itoa(key*senderCount+i)))
			if err != nil {
				return ack{}, err
			}
			return ack{Seq: int64(a.Sequence), Duplicate: a.Duplicate}, nil
		}, err
	}, v)
}

// sendFlatOut has every sender, on a connection of its own, send again as soon as it is acked.
func sendFlatOut(s *stage, count int, connect func(i int) (sender, error), servers ...*server) (sample, error) {
	senders := make([]sender, count)
	for i := range senders {
		var err error
		if senders[i], err = connect(i); err != nil {
			return nil, err
		}
	}
	acks, waits := make([][]ack, count), make([][]float64, count)
	sendFor := func(d time.Duration) error {
		end := time.Now().Add(s.duration(d))
		clear(waits)
		return s.each(count, count, func(i int) error {
			for {
				key, start := len(acks[i]), time.Now()
				a, err := senders[i](key, numbered(key))
				acks[i], waits[i] = append(acks[i], a), append(waits[i], milliseconds(time.Since(start)))
				if err != nil || start.After(end) {
					return err
				}
			}
		})
	}
	if err := sendFor(300 * time.Millisecond); err != nil {
		return nil, err
	}
	c, err := s.measure(func() error { return sendFor(2 * time.Second) }, servers...)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(waits...)
	return sample{
		sendRate: float64(len(all)) / c.elapsed.Seconds(),
		ackP99:   report.Quantile(all, 0.99),
		sendCPU:  microsecondsEach(c.cpu, len(all)),
	}, checkAcks(senders, acks)
}

// checkAcks fails unless the acks number each room's messages with no gap or repeat, and a retry
// of each sender's first message gets its first ack again.
func checkAcks(senders []sender, acks [][]ack) error {
	all := slices.Concat(acks...)
	slices.SortFunc(all, func(a, b ack) int { return int(a.Seq - b.Seq) })
	counted := map[string]int64{}
	for _, a := range all {
		if counted[a.RoomID]++; a.Seq != counted[a.RoomID] || a.Duplicate {
			return fmt.Errorf("ack %d of the room is %+v", counted[a.RoomID], a)
		}
	}
	for i, send := range senders {
		want := acks[i][0]
		want.Duplicate = true
		if got, err := send(0, numbered(0)); err != nil {
			return err
		} else if got != want {
			return fmt.Errorf("a retry was acked with %+v in place of %+v", got, want)
		}
	}
	return nil
}

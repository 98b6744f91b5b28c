package search

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/hagaki/hagaki/internal/db"
)

// chunkPostings makes a chunk about a kilobyte and a half, which both databases keep in its row.
const chunkPostings = 512

// A posting says that a message has a term. Postings sort by term, then by seq.
// A room can be indexed through its 2³²nd event.
type posting uint64

func postingOf(t term, seq int64) posting { return posting(t)<<32 | posting(uint32(seq)) }

func (p posting) term() term { return term(p >> 32) }
func (p posting) seq() int64 { return int64(uint32(p)) }

// appendPostings adds a message's postings, unsorted and with repeats.
func appendPostings(to []posting, seq int64, text string) []posting {
	for t := range terms(folded(make([]rune, 0, 256), text)) {
		to = append(to, postingOf(t, seq))
	}
	return to
}

// sorted drops repeats too. Terms are hashes, so their first bits deal the postings
// evenly into piles of a term or two, whose seqs are mostly in order already.
func sorted(postings []posting) []posting {
	pileBits := min(bits.Len(uint(len(postings))), 16)
	pile := func(p posting) posting { return p >> (64 - pileBits) }
	next := make([]int, 1<<pileBits+1)
	for _, p := range postings {
		next[pile(p)+1]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	dealt := make([]posting, len(postings))
	for _, p := range postings {
		dealt[next[pile(p)]] = p
		next[pile(p)]++
	}
	start := 0
	for _, end := range next {
		slices.Sort(dealt[start:end])
		start = end
	}
	return slices.Compact(dealt)
}

// merged returns two sorted lists as one.
func merged(a, b []posting) []posting {
	both := make([]posting, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		both, a = append(both, a[0]), a[1:]
	}
	return append(append(both, a...), b...)
}

// A segment is the index of a run of one room's seqs. So a search reads only
// its own rooms' rows, a room's index goes by deleting them, and taking out a
// message costs one segment, whose size is bounded.
//
// Its postings are spread over chunks by their terms, so finding a term reads one row.
type segment struct {
	roomID         string
	first, last    int64
	oldest, newest int64
	postings       int64
	chunks         int64
}

func segments(q db.Querier, where string, args ...any) ([]segment, error) {
	return db.All(q, func(s *segment) []any {
		return []any{&s.roomID, &s.first, &s.last, &s.oldest, &s.newest, &s.postings, &s.chunks}
	}, `SELECT room_id, first_seq, last_seq, oldest, newest, postings, chunks FROM search_segments WHERE `+where, args...)
}

const ofSegment = ` WHERE room_id = $1 AND first_seq = $2`

func (s *segment) chunkOf(t term) int64 { return int64(t) * s.chunks >> 32 }

// cut splits sorted postings after those of a chunk.
func (s *segment) cut(postings []posting, chunk int64) (its, later []posting) {
	end := slices.IndexFunc(postings, func(p posting) bool { return s.chunkOf(p.term()) > chunk })
	if end < 0 {
		return postings, nil
	}
	return postings[:end], postings[end:]
}

// seqBits is how many bits a chunk gives to a seq, which it counts from the segment's first.
func (s *segment) seqBits() int { return bits.Len64(uint64(s.last - s.first)) }

// encode writes each posting as its distance from the one before.
func (s *segment) encode(postings []posting) []byte {
	data, shift := make([]byte, 0, 3*len(postings)), s.seqBits()
	var before uint64
	for _, p := range postings {
		key := uint64(p.term())<<shift | uint64(p.seq()-s.first)
		data, before = binary.AppendUvarint(data, key-before), key
	}
	return data
}

// decode appends a chunk's postings.
func (s *segment) decode(to []posting, data []byte) []posting {
	var key uint64
	for shift := s.seqBits(); ; {
		distance, size := binary.Uvarint(data)
		if size <= 0 {
			return to
		}
		key, data = key+distance, data[size:]
		to = append(to, postingOf(term(key>>shift), s.first+int64(key&(1<<shift-1))))
	}
}

// eachChunk lends every chunk's postings, in order.
func (s *segment) eachChunk(q db.Querier, each func(chunk int64, postings []posting)) error {
	var postings []posting
	return q.Each(`SELECT chunk, data FROM search_chunks`+ofSegment+` ORDER BY chunk`, []any{s.roomID, s.first}, func(row db.Row) error {
		var chunk int64
		var data []byte
		err := row.Scan(&chunk, &data)
		if err == nil {
			postings = s.decode(postings[:0], data)
			each(chunk, postings)
		}
		return err
	})
}

// queueLookUp gives found the seqs that have a term, in order, once tx has flushed.
func (s *segment) queueLookUp(tx *db.Tx, t term, found func(seqs []int64)) {
	tx.QueueEach(`SELECT data FROM search_chunks`+ofSegment+` AND chunk = $3`, []any{s.roomID, s.first, s.chunkOf(t)}, func(row db.Row) error {
		var data []byte
		var seqs []int64
		err := row.Scan(&data)
		for _, p := range s.decode(make([]posting, 0, 2*chunkPostings), data) {
			if p.term() == t {
				seqs = append(seqs, p.seq())
			}
		}
		found(seqs)
		return err
	})
}

// dropSegments deletes a room's segments from the one that starts at a seq.
func dropSegments(queue func(query string, args ...any), roomID string, from int64) {
	queue(`DELETE FROM search_chunks WHERE room_id = $1 AND first_seq >= $2`, roomID, from)
	queue(`DELETE FROM search_segments WHERE room_id = $1 AND first_seq >= $2`, roomID, from)
}

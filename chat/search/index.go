package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hagaki/hagaki/internal/db"
)

// RemoveStep is how many documents one transaction should remove. SQLite looks
// for each term in every segment to overwrite it, and holds the one writer
// meanwhile: removing costs some forty times what adding does.
const RemoveStep = 16

// Document is one message's text.
type Document struct {
	Seq int64
	// Time is in Unix milliseconds.
	Time int64
	Text string
}

// Hit is a candidate. Its ID sorts by the message's time.
type Hit struct {
	ID     int64
	RoomID string
	Seq    int64
}

// Lock returns the seq up to which a room is indexed, and holds the room's
// index against other nodes until tx ends.
func Lock(tx *db.Tx, roomID string) (seq int64, err error) {
	tx.Queue(`INSERT INTO search_cursors (room_id, seq) VALUES ($1, 0) ON CONFLICT DO NOTHING`, roomID)
	err = tx.QueryRow(`SELECT seq FROM search_cursors WHERE room_id = $1`+tx.ForUpdate(), roomID).Scan(&seq)
	return seq, err
}

// Advance records that a room is indexed through seq.
func Advance(tx *db.Tx, roomID string, seq int64) {
	tx.Queue(`UPDATE search_cursors SET seq = $2 WHERE room_id = $1`, roomID, seq)
}

// Forget drops a room's cursor, once its documents are removed.
func Forget(tx *db.Tx, roomID string) {
	tx.Queue(`DELETE FROM search_cursors WHERE room_id = $1`, roomID)
}

// Remove takes out a room's documents with a seq from low to high.
func Remove(tx *db.Tx, roomID string, low, high int64) {
	const those = ` FROM search_documents WHERE room_id = $1 AND seq BETWEEN $2 AND $3`
	if !tx.Postgres() {
		tx.Queue(`DELETE FROM search_terms WHERE rowid IN (SELECT id`+those+`)`, roomID, low, high)
	}
	tx.Queue(`DELETE`+those, roomID, low, high)
}

// Add indexes documents of one room, none of which may be indexed already.
func Add(tx *db.Tx, roomID string, documents []Document) error {
	// FTS5 writes a new segment whenever a rowid is lower than the last.
	slices.SortFunc(documents, func(a, b Document) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, d := range documents {
		terms := documentTerms(d.Text)
		if terms == "" {
			continue
		}
		if err := add(tx, roomID, d, terms+" "+roomID); err != nil {
			return err
		}
	}
	return nil
}

// add takes the first free ID from the document's millisecond on.
func add(tx *db.Tx, roomID string, d Document, terms string) error {
	for id := d.Time<<16 | d.Seq&0xFFFF; ; id++ {
		insert, args := `INSERT INTO search_documents (id, room_id, seq) VALUES ($1, $2, $3)`, []any{id, roomID, d.Seq}
		if tx.Postgres() {
			insert = `INSERT INTO search_documents (id, room_id, seq, terms) VALUES ($1, $2, $3, string_to_array($4, ' '))`
			args = append(args, terms)
		}
		added, err := tx.Exec(insert+` ON CONFLICT (id) DO NOTHING`, args...)
		if err != nil {
			return err
		}
		if added == 0 {
			continue
		}
		if !tx.Postgres() {
			tx.Queue(`INSERT INTO search_terms (rowid, terms) VALUES ($1, $2)`, id, terms)
		}
		return nil
	}
}

// Find returns up to limit candidates in the given rooms with an ID below
// before, newest first. Room IDs come from db.NewID, so they are terms as they are.
func Find(tx *db.Tx, q Query, roomIDs []string, before int64, limit int) ([]Hit, error) {
	if len(roomIDs) == 0 || len(q.terms) == 0 {
		return nil, nil
	}
	fields := func(h *Hit) []any { return []any{&h.ID, &h.RoomID, &h.Seq} }
	if tx.Postgres() {
		// The best plan depends on how common the terms are.
		tx.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`)
		return db.All(tx, fields, `SELECT id, room_id, seq FROM search_documents
			WHERE terms @> $1 AND room_id = ANY($2) AND id < $3 ORDER BY id DESC LIMIT $4`,
			q.terms, roomIDs, before, limit)
	}
	match := func(expression string) ([]Hit, error) {
		return db.All(tx, fields, `SELECT d.id, d.room_id, d.seq
			FROM search_terms CROSS JOIN search_documents d ON d.id = search_terms.rowid
			WHERE search_terms MATCH $1 AND search_terms.rowid < $2 ORDER BY search_terms.rowid DESC LIMIT $3`,
			expression, before, limit)
	}
	// A room's term lists its every message, and stepping through those costs
	// more as they grow. So the words are tried alone first: that is the whole
	// answer if they are rare, or if all that they find is in these rooms.
	words := strings.Join(q.terms, " AND ")
	hits, err := match(words)
	exhausted := len(hits) < limit
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return !slices.Contains(roomIDs, h.RoomID) })
	if err != nil || exhausted || len(hits) == limit {
		return hits, err
	}
	return match(words + " AND (" + strings.Join(roomIDs, " OR ") + ")")
}

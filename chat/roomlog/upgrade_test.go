package roomlog_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/dbtest"
)

// asFormat1 fills a database that has only the first release's schema.
func asFormat1(t *testing.T, cfg db.Config, statements ...string) {
	driver, source, dialect, foreign := "sqlite", filepath.Join(cfg.Dir, db.File), goose.DialectSQLite3, "*.postgres.sql"
	if cfg.URL != "" {
		driver, source, dialect, foreign = "pgx", cfg.URL, goose.DialectPostgres, "*.sqlite.sql"
	}
	old, err := sql.Open(driver, source)
	require.NoError(t, err)
	defer old.Close()
	files := os.DirFS("../../internal/db/migrations")
	skip, _ := fs.Glob(files, foreign)
	migrations, err := goose.NewProvider(dialect, old, files, goose.WithExcludeNames(skip))
	require.NoError(t, err)
	_, err = migrations.UpTo(t.Context(), 6)
	require.NoError(t, err)
	for _, statement := range statements {
		_, err := old.ExecContext(t.Context(), statement)
		require.NoError(t, err, statement)
	}
}

func TestEventsOfFormat1KeepTheirMeaning(t *testing.T) {
	const bare, full, odd = "\u2764", "\u2764\uFE0F", "\"\uFE0F"
	event := func(seq int, kind, target, detail string, flag bool) string {
		return fmt.Sprintf(`INSERT INTO events (room_id, seq, id, type, actor_id, created_at, target, detail, flag, attachments, text)
			VALUES ('r', %d, 'm%[1]d', '%s', 'ana', 1, '%s', '%s', %t, '', '')`, seq, kind, target, detail, flag)
	}
	reaction := func(seq int, emoji, actorID string) string {
		return fmt.Sprintf(`INSERT INTO reactions VALUES ('m1', '%s', '%s', 'r', 1, %d)`, emoji, actorID, seq)
	}
	dbtest.EachConfig(t, func(t *testing.T, cfg db.Config) {
		asFormat1(t, cfg, `INSERT INTO rooms (id, name, epoch, last_time) VALUES ('r', 'trip', 'e', 1)`,
			event(1, "message", "", "text", false), event(2, "message", "m1", "image", true),
			event(3, "react", "m1", bare, true), event(4, "react", "m1", full, true), event(5, "react", "m1", odd, false),
			event(6, "member", "ben", "removed", false), event(7, "member", "eve", "left", false), event(8, "member", "eve", "added", false),
			reaction(3, bare, "ana"), reaction(4, full, "ana"), reaction(5, full, "ben"))

		q := dbtest.Open(t, cfg).With(t.Context())
		records, err := roomlog.Head{RoomID: "r"}.Replay(q, 0, 6)
		require.NoError(t, err)
		events := roomlog.SeenBy("", records)
		require.NoError(t, roomlog.AddReactions(q, events))
		for i, want := range []api.Event{
			{Type: "message", Kind: "text", Reactions: []api.Reaction{{Emoji: full, Actors: []string{"ana", "ben"}}}},
			{Type: "message", Kind: "image", ReplyTo: "m1", Sensitive: true},
			{Type: "react", Target: "m1", Emoji: bare, On: true},
			{Type: "react", Target: "m1", Emoji: full, On: true},
			{Type: "react", Target: "m1", Emoji: odd},
			{Type: "member", Subject: "ben", Change: "removed"},
		} {
			want.RoomID, want.Seq, want.MessageID, want.ActorID, want.Time = "r", int64(i+1), fmt.Sprint("m", i+1), "ana", api.UnixMilli(1)
			assert.Equal(t, want, events[i])
		}
		former, err := db.Column[string](q, `SELECT actor_id || ' ' || reason FROM former_members`)
		require.NoError(t, err)
		assert.Equal(t, []string{"ben removed"}, former)
	})
}

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
	"github.com/hagaki/hagaki/media/shelf"
)

// storage says where a node keeps its data, and lets a test look there.
type storage struct {
	t              *testing.T
	data, database string
	s3             testenv.S3
}

func localStorage(t *testing.T) storage { return storage{t: t, data: t.TempDir()} }

func sharedStorage(t *testing.T) storage {
	return storage{t: t, data: t.TempDir(), database: testenv.Postgres(t), s3: testenv.MinIO(t)}
}

func eachStorage(t *testing.T, test func(*testing.T, storage)) {
	t.Parallel()
	t.Run("sqlite and folder", func(t *testing.T) { test(t, localStorage(t)) })
	t.Run("postgres and minio", func(t *testing.T) { test(t, sharedStorage(t)) })
}

func (s storage) flags(more ...string) []string {
	flags := []string{"--data", s.data}
	if s.database != "" {
		flags = append(flags, "--database", s.database)
	}
	if s.s3.Endpoint != "" {
		flags = append(flags, s.s3.Flags()...)
	}
	return append(flags, more...)
}

// run runs a command with this storage's flags.
func (s storage) run(args ...string) rig.Result {
	s.t.Helper()
	return rig.Run(s.t, "", slices.Concat(args, s.flags())...)
}

func (s storage) mustRun(args ...string) rig.Result {
	s.t.Helper()
	result := s.run(args...)
	require.Zero(s.t, result.Code, "%s%s", result.Stdout, result.Stderr)
	return result
}

func (s storage) openShelf() shelf.Shelf {
	s.t.Helper()
	opened, err := shelf.Open(s.t.Context(), shelf.Config{
		S3Endpoint: s.s3.Endpoint, S3Bucket: s.s3.Bucket, S3AccessKey: s.s3.AccessKey, S3SecretKey: s.s3.SecretKey,
	}, s.data)
	require.NoError(s.t, err)
	return opened
}

// objects returns everything on the shelf, by key.
func (s storage) objects() map[string][]byte {
	s.t.Helper()
	opened := s.openShelf()
	defer opened.Close()
	objects := map[string][]byte{}
	for object, err := range opened.List(s.t.Context()) {
		require.NoError(s.t, err)
		body, err := opened.Get(s.t.Context(), object.Key, 0)
		if errors.Is(err, shelf.ErrNotFound) {
			continue // swept since the listing
		}
		require.NoError(s.t, err)
		var data bytes.Buffer
		_, err = data.ReadFrom(body)
		require.NoError(s.t, errors.Join(err, body.Close()))
		objects[object.Key] = data.Bytes()
	}
	return objects
}

// shelved returns the refs that have an object on the shelf, in order.
func (s storage) shelved() []string {
	s.t.Helper()
	var refs []string
	for key := range s.objects() {
		ref, _, _ := strings.Cut(filepath.Base(key), ".")
		refs = append(refs, ref)
	}
	slices.Sort(refs)
	return slices.Compact(refs)
}

func (s storage) awaitShelved(refs ...string) {
	s.t.Helper()
	slices.Sort(refs)
	rig.Until(s.t, fmt.Sprint("the shelf holds only ", refs), func() bool { return slices.Equal(refs, s.shelved()) })
}

func (s storage) withDatabase(work func(context.Context, *db.DB) error) {
	s.t.Helper()
	d, err := db.Open(s.t.Context(), db.Config{URL: s.database, Dir: s.data})
	require.NoError(s.t, err)
	require.NoError(s.t, errors.Join(work(s.t.Context(), d), d.Close()))
}

// outsideShelf returns, by name, every file under the data folder but the
// shelf's, and every PostgreSQL table's values as they are stored.
func (s storage) outsideShelf() map[string][]byte {
	s.t.Helper()
	found := map[string][]byte{}
	require.NoError(s.t, filepath.WalkDir(s.data, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case path == filepath.Join(s.data, "shelf"):
			err = fs.SkipDir
		case !entry.IsDir():
			found[path], err = os.ReadFile(path)
		}
		return err
	}))
	if s.database == "" {
		return found
	}
	conn, err := pgx.Connect(s.t.Context(), s.database)
	require.NoError(s.t, err)
	defer conn.Close(s.t.Context())
	rows, _ := conn.Query(s.t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(s.t, err)
	for _, table := range tables {
		var dump bytes.Buffer
		_, err := conn.PgConn().CopyTo(s.t.Context(), &dump, "COPY "+table+" TO STDOUT (FORMAT binary)")
		require.NoError(s.t, err)
		found[table] = dump.Bytes()
	}
	return found
}

// holding returns the names of the files that contain needle.
func holding(files map[string][]byte, needle []byte) (names []string) {
	for name, data := range files {
		if bytes.Contains(data, needle) || strings.Contains(name, string(needle)) {
			names = append(names, name)
		}
	}
	return names
}

func deleteMessage(c *rig.Client, room, messageID string) {
	c.Call("POST", "/rooms/"+room+"/events", api.Command{Version: api.Version, Type: "delete", ClientMessageID: "delete-" + messageID, Target: messageID}, nil)
}

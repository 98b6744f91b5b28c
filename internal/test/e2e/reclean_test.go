package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/test/rig"
)

func TestTheUpgradeCleansStoredPicturesAgain(t *testing.T) {
	t.Parallel()
	const trailer = "taken-at-noon"
	s := localStorage(t)
	require.NoError(t, os.CopyFS(s.data, os.DirFS(filepath.Join(sampleDir, "folder"))))
	// Not db.Open, which would upgrade it.
	old, err := sql.Open("sqlite", filepath.Join(s.data, db.File))
	require.NoError(t, err)
	var key string
	require.NoError(t, old.QueryRowContext(t.Context(), `UPDATE media_objects SET bytes = bytes + $1
		WHERE size = 'original' AND media_type = 'image/jpeg' RETURNING shelf_key`, len(trailer)).Scan(&key))
	require.NoError(t, old.Close())
	// Where the first release left one: before the end marker.
	photo := s.objects()[key]
	photo = append(photo[:len(photo)-2], trailer+"\xff\xd9"...)
	require.NoError(t, os.WriteFile(filepath.Join(s.data, "shelf", key), photo, 0o600))

	rig.Start(t, s.flags()...).Restart()
	rig.Until(t, "the trailer is gone, though nobody asked for the picture", func() bool {
		return len(holding(s.objects(), []byte(trailer))) == 0
	})
	s.mustRun("check", "--deep")
}

package shelf

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeleteRemovesWhatACrashLeft(t *testing.T) {
	s := open(t, Config{})
	dir := filepath.Join(s.(folder).root, "aa")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"+PartSuffix), []byte("half"), 0o600))

	_, err := s.Get(t.Context(), "aa/key", 0)
	require.ErrorIs(t, err, ErrNotFound, "half an object is never served")
	require.NoError(t, s.Delete(t.Context(), "aa/key"))
	assert.Empty(t, list(t, s.List(t.Context())))
}

func TestAFolderThatIsAwayIsAnOutage(t *testing.T) {
	s := open(t, Config{})
	root := s.(folder).root
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("x")))
	require.NoError(t, os.Rename(root, root+".away"))

	require.Error(t, s.Ping(t.Context()))
	require.Error(t, put(t.Context(), s, "aa/other", []byte("x")))
	require.Error(t, s.Delete(t.Context(), "aa/key"), "or the object would come back as an orphan")
	_, err := s.Get(t.Context(), "aa/key", 0)
	require.Error(t, err)
	require.NotErrorIs(t, err, ErrNotFound)

	require.NoError(t, os.Rename(root+".away", root))
	assert.Equal(t, "x", string(read(t, s, "aa/key", 0)))
}

func TestKeysStayInsideTheFolder(t *testing.T) {
	s := open(t, Config{})
	for _, key := range []string{"../outside", "aa/../../outside", ""} {
		require.Error(t, put(t.Context(), s, key, []byte("x")), key)
	}
	assert.NoFileExists(t, filepath.Join(s.(folder).root, "..", "outside"))
}

package clip_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/media/clip"
)

// secret stands for anything that must not survive.
const secret = "Kestrel"

func open(data []byte) (*clip.Clip, error) {
	return clip.Open(context.Background(), bytes.NewReader(data), int64(len(data)))
}

func written(t testing.TB, c *clip.Clip) []byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, c.Write(t.Context(), &out))
	require.EqualValues(t, c.Size, out.Len())
	return out.Bytes()
}

// clean cleans a file that must be accepted. Cleaning the result must find and change nothing.
func clean(t testing.TB, data []byte) (*clip.Clip, []byte) {
	t.Helper()
	c, err := open(data)
	require.NoError(t, err)
	cleaned := written(t, c)

	again, err := open(cleaned)
	require.NoError(t, err)
	require.Empty(t, again.Removed)
	require.Equal(t, c.Duration, again.Duration)
	require.True(t, bytes.Equal(cleaned, written(t, again)), "cleaning again changed the file")
	return c, cleaned
}

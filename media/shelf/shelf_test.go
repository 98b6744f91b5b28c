package shelf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func configOf(s3 testenv.S3) Config {
	return Config{S3Endpoint: s3.Endpoint, S3Bucket: s3.Bucket, S3AccessKey: s3.AccessKey, S3SecretKey: s3.SecretKey}
}

func open(t *testing.T, cfg Config) Shelf {
	t.Helper()
	s, err := Open(t.Context(), cfg, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func put(ctx context.Context, s Shelf, key string, data []byte) error {
	return s.Put(ctx, key, bytes.NewReader(data), int64(len(data)))
}

func read(t *testing.T, s Shelf, key string, offset int64) []byte {
	t.Helper()
	body, err := s.Get(t.Context(), key, offset)
	require.NoError(t, err)
	data, err := io.ReadAll(body)
	require.NoError(t, err)
	require.NoError(t, body.Close())
	return data
}

func list(t *testing.T, objects func(func(Object, error) bool)) (all []Object) {
	t.Helper()
	for object, err := range objects {
		require.NoError(t, err)
		all = append(all, object)
	}
	return all
}

// TestShelves holds every shelf to one contract. Each case leaves the shelf empty.
func TestShelves(t *testing.T) {
	shelves := map[string]func(*testing.T) Config{
		"folder":    func(*testing.T) Config { return Config{} },
		"minio":     func(t *testing.T) Config { return configOf(testenv.MinIO(t)) },
		"versioned": func(t *testing.T) Config { return versioned(t) },
		"second-s3": func(t *testing.T) Config { return configOf(testenv.StartSecondS3(t).S3) },
	}
	cases := map[string]func(*testing.T, Shelf){
		"round trip": roundTrip, "offsets": offsets, "replace": replace,
		"missing": missing, "many at once": manyAtOnce, "cancelled": cancelled,
		"streams": streams, "a longer key": longerKey,
	}
	for name, config := range shelves {
		t.Run(name, func(t *testing.T) {
			s := open(t, config(t))
			require.NoError(t, s.Ping(t.Context()))
			for name, run := range cases {
				t.Run(name, func(t *testing.T) {
					run(t, s)
					for _, object := range list(t, s.List(t.Context())) {
						require.NoError(t, s.Delete(t.Context(), object.Key))
					}
					assert.Empty(t, list(t, s.List(t.Context())))
					assert.Empty(t, list(t, s.OldVersions(t.Context())))
				})
			}
		})
	}
}

func roundTrip(t *testing.T, s Shelf) {
	// The largest is past the size at which minio-go would upload in parts.
	for _, size := range []int{0, 1, 64 << 10, 17 << 20} {
		key, data := fmt.Sprintf("aa/%d.original", size), noise(size)
		require.NoError(t, put(t.Context(), s, key, data))
		assert.True(t, assert.ObjectsAreEqual(data, read(t, s, key, 0)), "%d bytes", size)
		assert.Contains(t, list(t, s.List(t.Context())), Object{Key: key, Size: int64(size)})
	}
}

func streams(t *testing.T, s Shelf) {
	text := func(s string) io.Reader { return iotest.HalfReader(strings.NewReader(s)) }
	require.NoError(t, s.Put(t.Context(), "aa/whole", text("0123456789"), 10))
	assert.Equal(t, "0123456789", string(read(t, s, "aa/whole", 0)))

	broken := errors.New("broken")
	for name, body := range map[string]io.Reader{
		"short": text("012"), "long": text("0123456789+"),
		"fails midway":     io.MultiReader(text("012"), iotest.ErrReader(broken)),
		"fails at its end": io.MultiReader(text("0123456789"), iotest.ErrReader(broken)),
	} {
		require.Error(t, s.Put(t.Context(), "aa/bad", body, 10), name)
		_, err := s.Get(t.Context(), "aa/bad", 0)
		require.ErrorIs(t, err, ErrNotFound, name)
	}
}

func longerKey(t *testing.T, s Shelf) {
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("goes")))
	require.NoError(t, put(t.Context(), s, "aa/key-2", []byte("stays")))
	require.NoError(t, s.Delete(t.Context(), "aa/key"))
	assert.Equal(t, []Object{{Key: "aa/key-2", Size: 5}}, list(t, s.List(t.Context())))
}

func offsets(t *testing.T, s Shelf) {
	require.NoError(t, put(t.Context(), s, "aa/digits", []byte("0123456789")))
	for offset, want := range map[int64]string{0: "0123456789", 1: "123456789", 9: "9"} {
		assert.Equal(t, want, string(read(t, s, "aa/digits", offset)))
	}
}

func replace(t *testing.T, s Shelf) {
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("the longer first")))
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("second")))
	assert.Equal(t, "second", string(read(t, s, "aa/key", 0)))
}

func missing(t *testing.T, s Shelf) {
	require.NoError(t, put(t.Context(), s, "aa/gone", []byte("x")))
	require.NoError(t, s.Delete(t.Context(), "aa/gone"))
	for _, key := range []string{"aa/gone", "zz/never"} {
		_, err := s.Get(t.Context(), key, 0)
		require.ErrorIs(t, err, ErrNotFound)
		require.NoError(t, s.Delete(t.Context(), key))
	}
}

func manyAtOnce(t *testing.T, s Shelf) {
	var want []Object
	var group errgroup.Group
	for i := range 20 {
		key := fmt.Sprintf("b%d/%d", i%3, i)
		want = append(want, Object{Key: key, Size: int64(len(key))})
		group.Go(func() error { return put(t.Context(), s, key, []byte(key)) })
	}
	require.NoError(t, group.Wait())
	assert.ElementsMatch(t, want, list(t, s.List(t.Context())))
	if b, ok := s.(*bucket); ok {
		assert.ElementsMatch(t, want, list(t, b.list(t.Context(), 7)), "in several pages")
	}
	for _, object := range want {
		assert.Equal(t, object.Key, string(read(t, s, object.Key, 0)))
	}
}

func cancelled(t *testing.T, s Shelf) {
	require.NoError(t, put(t.Context(), s, "aa/stays", []byte("x")))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, put(ctx, s, "aa/never", []byte("x")), context.Canceled)
	require.ErrorIs(t, s.Delete(ctx, "aa/stays"), context.Canceled)
	var last error
	for _, err := range s.List(ctx) {
		last = err
	}
	require.ErrorIs(t, last, context.Canceled, "a listing that was cut short must not look complete")
	assert.Equal(t, []Object{{Key: "aa/stays", Size: 1}}, list(t, s.List(t.Context())))
}

package shelf

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

func TestOpenNamesTheRemedy(t *testing.T) {
	good := configOf(testenv.MinIO(t))
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	for want, change := range map[string]func(*Config){
		"starts with http://":           func(c *Config) { c.S3Endpoint = "127.0.0.1:9000" },
		"bucket goes in --s3-bucket":    func(c *Config) { c.S3Endpoint += "/photos" },
		"--s3-endpoint is not":          func(c *Config) { c.S3Endpoint = "" },
		"needs both":                    func(c *Config) { c.S3SecretKey = "" },
		`--s3-bucket "x"`:               func(c *Config) { c.S3Bucket = "x" },
		"that the server is running":    func(c *Config) { c.S3Endpoint = stopped.URL },
		"right one of http and https":   func(c *Config) { c.S3Endpoint = "https" + c.S3Endpoint[len("http"):] },
		"check --s3-access-key":         func(c *Config) { c.S3AccessKey = "nobody" },
		"and --s3-secret-key, and that": func(c *Config) { c.S3SecretKey += "x" },
	} {
		cfg := good
		change(&cfg)
		_, err := Open(t.Context(), cfg, t.TempDir())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), good.S3SecretKey)
	}
}

func TestNodesThatStartTogetherShareOneBucket(t *testing.T) {
	cfg := configOf(testenv.MinIO(t))
	cfg.S3Endpoint += "/" // as a browser's address bar gives it
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			s, err := Open(t.Context(), cfg, "")
			if err == nil {
				s.Close()
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func TestAHungServerEndsEveryCall(t *testing.T) {
	server := testenv.StartMinIO(t)
	b := open(t, configOf(server.S3)).(*bucket)
	large := noise(24 << 20) // more than socket buffers hold
	require.NoError(t, b.Put(t.Context(), "aa/large", large))
	body, err := b.Get(t.Context(), "aa/large", 0)
	require.NoError(t, err)
	defer body.Close()

	server.Pause()
	b.patience = 200 * time.Millisecond
	body.(watchedBody).dog.patience = b.patience
	_, err = io.Copy(io.Discard, body)
	require.ErrorIs(t, err, ErrStalled)
	_, err = b.Get(t.Context(), "aa/large", 0)
	require.ErrorIs(t, err, ErrStalled)
	require.ErrorIs(t, b.Put(t.Context(), "aa/other", large), ErrStalled)
	require.ErrorIs(t, b.Delete(t.Context(), "aa/other"), ErrStalled)
	require.ErrorIs(t, b.Ping(t.Context()), ErrStalled)

	server.Resume()
	b.patience = patience
	assert.Len(t, read(t, b, "aa/large", 0), len(large))
}

func TestSlowProgressIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, dog := watch(t.Context(), patience)
		defer dog.stop()
		for range 5 {
			time.Sleep(patience - time.Second)
			_, _ = dog.Read(make([]byte, 1))
		}
		require.NoError(t, ctx.Err(), "a slow upload")

		_, _ = watchedBody{http.NoBody, dog}.Read(make([]byte, 1))
		time.Sleep(10 * patience)
		require.NoError(t, ctx.Err(), "a slow reader of a download")

		dog.restart()
		time.Sleep(patience + time.Second)
		require.ErrorIs(t, dog.explain(ctx.Err()), ErrStalled)
	})
}

package shelf

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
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

func versioned(t *testing.T) Config {
	cfg := configOf(testenv.MinIO(t))
	b := open(t, cfg).(*bucket)
	require.NoError(t, b.core.EnableVersioning(t.Context(), b.name))
	return cfg
}

// behind returns cfg with a proxy in front, which leaves to intercept the requests that it takes.
func behind(t *testing.T, cfg Config, intercept func(http.ResponseWriter, *http.Request) bool) Config {
	target, err := url.Parse(cfg.S3Endpoint)
	require.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	cfg.S3Endpoint = proxy.URL
	return cfg
}

func TestEveryVersionGoes(t *testing.T) {
	b := open(t, versioned(t)).(*bucket)
	for _, content := range []string{"1", "22"} {
		require.NoError(t, put(t.Context(), b, "aa/key", []byte(content)))
	}
	require.NoError(t, b.remove(t.Context(), "aa/key", ""))
	assert.ElementsMatch(t, []Object{{"aa/key", 1}, {"aa/key", 2}}, list(t, b.OldVersions(t.Context())))

	require.NoError(t, b.Delete(t.Context(), "aa/key"))
	assert.Empty(t, list(t, b.OldVersions(t.Context())))
}

func TestKeysThatMayNotTouchVersions(t *testing.T) {
	deny := func(w http.ResponseWriter, r *http.Request) bool {
		denied := r.URL.Query().Has("versions") || r.URL.Query().Has("versionId")
		if denied {
			w.WriteHeader(http.StatusForbidden)
		}
		return denied
	}
	plain, keeping := open(t, behind(t, configOf(testenv.MinIO(t)), deny)), open(t, behind(t, versioned(t), deny))
	for _, s := range []Shelf{plain, keeping} {
		require.NoError(t, put(t.Context(), s, "aa/key", []byte("x")))
	}
	require.NoError(t, plain.Delete(t.Context(), "aa/key"))
	assert.Empty(t, list(t, plain.List(t.Context())))
	require.ErrorContains(t, keeping.Delete(t.Context(), "aa/key"), "s3:DeleteObjectVersion")
}

func TestAServerThatListsNoVersionsStillDeletes(t *testing.T) {
	s := open(t, behind(t, configOf(testenv.MinIO(t)), func(w http.ResponseWriter, r *http.Request) bool {
		asked := r.URL.Query().Has("versions")
		if asked {
			_, _ = io.WriteString(w, "<ListBucketResult></ListBucketResult>")
		}
		return asked
	}))
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("x")))
	require.NoError(t, s.Delete(t.Context(), "aa/key"))
	assert.Empty(t, list(t, s.List(t.Context())))
}

func TestAPassingFaultIsRetriedAndAFullServerNamed(t *testing.T) {
	var status atomic.Int64
	s := open(t, behind(t, configOf(testenv.MinIO(t)), func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut || status.Load() == 0 {
			return false
		}
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(int(status.Swap(0)))
		return true
	}))
	status.Store(http.StatusServiceUnavailable)
	require.NoError(t, put(t.Context(), s, "aa/key", []byte("whole")))
	assert.Equal(t, "whole", string(read(t, s, "aa/key", 0)))

	status.Store(http.StatusInsufficientStorage)
	require.ErrorIs(t, put(t.Context(), s, "aa/key", []byte("x")), ErrFull)
}

func TestAHungServerEndsEveryCall(t *testing.T) {
	server := testenv.StartMinIO(t)
	b := open(t, configOf(server.S3)).(*bucket)
	large := noise(24 << 20) // more than socket buffers hold
	require.NoError(t, put(t.Context(), b, "aa/large", large))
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
	require.ErrorIs(t, put(t.Context(), b, "aa/other", large), ErrStalled)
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

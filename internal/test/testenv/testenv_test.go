package testenv

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnUnprivilegedProgramReachesItsInstallationAndNoMore(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	checkout := tempDir(t) // Only its owner may enter it.
	prefix := filepath.Join(checkout, "tools")
	require.NoError(t, os.Mkdir(prefix, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(prefix, "shared"), nil, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(checkout, "private"), nil, 0o644))

	line := append(unprivileged(t, prefix, tempDir(t)), "sh", "-c", `id -u && cd "$0" && ls . tools`, checkout)
	assert.Equal(t, "65534\n.:\ntools\n\ntools:\nshared\n", run(t, exec.Command(line[0], line[1:]...)))
	assert.Equal(t, checkout, closedAbove(prefix), "the checkout stays closed")
}

func TestPostgresRecoversFromAKill(t *testing.T) {
	server := StartPostgres(t)
	require.NoError(t, execSQL(t.Context(), server.URL, "CREATE TABLE kept (n BIGINT)"))
	server.Kill()
	require.Error(t, execSQL(t.Context(), server.URL, "SELECT 1"))
	server.Start()
	require.NoError(t, execSQL(t.Context(), server.URL, "SELECT n FROM kept"))
}

func TestS3ServersHangAndResume(t *testing.T) {
	for name, start := range map[string]func(T) *S3Server{"minio": StartMinIO, "garage": StartSecondS3} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			client, err := minio.New(strings.TrimPrefix(server.Endpoint, "http://"), &minio.Options{
				Creds: credentials.NewStaticV4(server.AccessKey, server.SecretKey, ""), Region: "us-east-1",
			})
			require.NoError(t, err)
			require.NoError(t, client.MakeBucket(t.Context(), server.Bucket, minio.MakeBucketOptions{}))

			server.Pause()
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, err = client.PutObject(ctx, server.Bucket, "a", strings.NewReader("a"), 1, minio.PutObjectOptions{})
			require.ErrorIs(t, err, context.DeadlineExceeded)

			server.Resume()
			_, err = client.PutObject(t.Context(), server.Bucket, "b", strings.NewReader("b"), 1, minio.PutObjectOptions{})
			require.NoError(t, err)
		})
	}
}

package testenv

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"
)

func TestPostgresRunsFromAFolderClosedToOthers(t *testing.T) {
	initdb, err := filepath.EvalSymlinks(Program(t, "initdb"))
	require.NoError(t, err)
	checkout := t.TempDir()
	require.NoError(t, os.Chmod(checkout, 0o700))
	for _, dir := range []string{"internal/testenv", ".tools"} {
		require.NoError(t, os.MkdirAll(filepath.Join(checkout, dir), 0o755))
	}
	copyInstallation(t, filepath.Dir(filepath.Dir(initdb)), filepath.Join(checkout, ".tools"))
	t.Chdir(checkout)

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

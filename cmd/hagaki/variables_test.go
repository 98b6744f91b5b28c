package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parseServe(args ...string) (*serveCommand, error) {
	parser := newParser()
	_, err := parser.Parse(append([]string{"serve"}, args...))
	return &parser.Model.Target.Addr().Interface().(*commands).Serve, err
}

func TestAFlagIsAlsoAVariable(t *testing.T) {
	t.Setenv("HAGAKI_S3_BUCKET", "photos")
	t.Setenv("HAGAKI_NO_RATE_LIMIT", "true")
	t.Setenv("HAGAKI_PUBLIC_URL", "https://variable.example")
	serve, err := parseServe("--public-url", "https://flag.example")
	require.NoError(t, err)
	assert.Equal(t, "photos", serve.Media.S3Bucket)
	assert.True(t, serve.NoRateLimit)
	assert.Equal(t, "https://flag.example", serve.PublicURL)
}

func TestASecretMayComeFromAFileAsEditorsSaveIt(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	t.Setenv("HAGAKI_S3_SECRET_KEY_FILE", file)
	_, err := parseServe()
	assert.ErrorContains(t, err, "HAGAKI_S3_SECRET_KEY_FILE")

	for _, saved := range []string{"s3 cret", "s3 cret\n", "\uFEFFs3 cret \r\n\r\n"} {
		require.NoError(t, os.WriteFile(file, []byte(saved), 0o600))
		serve, err := parseServe()
		require.NoError(t, err)
		assert.Equal(t, "s3 cret", serve.Media.S3SecretKey)
	}

	t.Setenv("HAGAKI_S3_SECRET_KEY", "another")
	_, err = parseServe()
	assert.ErrorContains(t, err, "keep one")
}

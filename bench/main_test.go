//go:build !race

package main

import (
	"bytes"
	"encoding/json"
	"image"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/bench/internal/report"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "peer" {
		main()
	}
	m.Run()
}

// A trial keeps every row's checks in step with the server. It asserts no timing.
func TestEveryRowRuns(t *testing.T) {
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	var photo, data bytes.Buffer
	require.NoError(t, jpeg.Encode(&photo, image.NewRGBA(image.Rect(0, 0, 1600, 1200)), nil))
	require.NoError(t, os.WriteFile(path("photo.jpg"), photo.Bytes(), 0o600))

	runErr := run(t.Context(), []string{
		"-scale", "0.02", "-rounds", "1", "-json", "-photos", path("*.jpg"), "-heics", path("*.jpg"),
		"-binary", os.Getenv("HAGAKI_TEST_BINARY"),
	}, &data, io.Discard)
	var r report.Report
	require.NoError(t, json.Unmarshal(data.Bytes(), &r), runErr)
	require.Len(t, r.Rows, 15)
	for _, row := range r.Rows {
		t.Run(row.ID, func(t *testing.T) {
			if strings.HasPrefix(row.Error, "needs ") {
				t.Skip(row.Error)
			}
			require.Empty(t, row.Error)
			assert.Positive(t, row.Figures[0].Ratio)
		})
	}

	require.NoError(t, os.WriteFile(path("report.json"), data.Bytes(), 0o600))
	err := run(t.Context(), []string{"-from", path("report.json"), "-markdown", path("table.md"), "-svg", path("chart.svg")}, io.Discard, io.Discard)
	assert.Equal(t, runErr, err)
	for name, want := range map[string]string{"table.md": r.Markdown(), "chart.svg": r.SVG()} {
		got, err := os.ReadFile(path(name))
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"-rows sends,nope": `no row is named "nope": choose from sends, fanout`,
		"-rounds 0":        "-rounds must be 1 or more",
		"-scale 2":         "-scale must be from 0.01 to 1",
		"sends":            "-rows picks rows",
	} {
		_, err := parse(strings.Fields(args))
		assert.ErrorContains(t, err, want)
	}
}

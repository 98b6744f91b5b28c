package picture

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/testenv"
)

func BenchmarkProcess(b *testing.B) {
	for _, name := range []string{"jpeg_12mp_gps_422_samsung_trailer.jpg", "jpeg_12mp_orientation_6_extended_xmp.jpg"} {
		data, err := os.ReadFile(filepath.Join(testenv.Photos(b), name))
		require.NoError(b, err)
		p := New(defaultBudget)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, p.Process(b.Context(), bytes.NewReader(data), int64(len(data)), func(*Result) error { return nil }))
			}
		})
	}
}

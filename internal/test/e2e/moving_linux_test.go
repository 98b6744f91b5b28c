package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hagaki/hagaki/internal/test/rig"
	"github.com/hagaki/hagaki/internal/test/testenv"
)

// BenchmarkImport runs `hagaki import` against a new server on SQLite, with its rate limits on.
func BenchmarkImport(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "chat.txt"))
			require.NoError(b, err)
			for i := range count {
				at := time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 5 * time.Minute)
				fmt.Fprintf(file, "%s - Person %d: shall we meet at gate %d, or by the lake at %d?\n", at.Format("02/01/2006, 15:04"), i%7, i, i%12)
			}
			require.NoError(b, file.Close())
			for b.Loop() {
				b.StopTimer()
				node := rig.Start(b, "--no-rate-limit=false")
				command := exec.CommandContext(b.Context(), testenv.Hagaki(b), "import", file.Name(), "--room", "Long", "--server", node.URL)
				command.Env = append(testenv.Environ(), "HAGAKI_TOKEN="+node.Person("ana").Token)
				b.StartTimer()
				out, err := command.CombinedOutput()
				require.NoError(b, err, "%s", out)
				require.Contains(b, string(out), fmt.Sprint(count, " of them new"))

				b.ReportMetric((command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), "client-CPU-s")
				b.ReportMetric(float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "client-MiB")
				cpu, peak := usageOf(b, node.PID())
				b.ReportMetric(cpu, "server-CPU-s")
				b.ReportMetric(peak, "server-MiB")
			}
		})
	}
}

func usageOf(b *testing.B, pid int) (cpuSeconds, peakMiB float64) {
	number := func(text []byte) float64 {
		n, err := strconv.ParseFloat(string(text), 64)
		require.NoError(b, err)
		return n
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	require.NoError(b, err)
	ticks := bytes.Fields(stat)[13:15]
	return (number(ticks[0]) + number(ticks[1])) / 100, number(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]) / 1024
}

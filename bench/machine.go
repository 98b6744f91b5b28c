package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hagaki/hagaki/bench/internal/proc"
	"github.com/hagaki/hagaki/bench/internal/report"
)

var peerModules = map[string]string{
	"github.com/nats-io/nats-server/v2": "NATS",
	"github.com/centrifugal/centrifuge": "centrifuge",
}

// describeMachine lists what the figures depend on: the processor, the disk under dir, and versions.
func describeMachine(dir string) ([]string, error) {
	sync, err := timeSync(dir)
	if err != nil {
		return nil, err
	}
	model, err := proc.Field("/proc/cpuinfo", "model name")
	if err != nil {
		model = runtime.GOARCH // Arm's kernels name no model
	}
	facts := []string{
		fmt.Sprintf("%d cores of %s", runtime.NumCPU(), model),
		fmt.Sprintf("%.2f ms to append and sync 4 KiB", sync),
		runtime.Version(),
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if name, ok := peerModules[module.Path]; ok {
				facts = append(facts, name+" "+module.Version)
			}
		}
	}
	if version, err := exec.Command("vips", "--version").Output(); err == nil {
		facts = append(facts, strings.TrimSpace(string(version)))
	}
	return facts, nil
}

// timeSync returns the median milliseconds that the disk takes to make an append durable.
func timeSync(dir string) (float64, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return 0, err
	}
	if fs.Type == unix.TMPFS_MAGIC {
		return 0, errors.New("-disk names a folder in memory, where nothing is durable")
	}
	file, err := os.CreateTemp(dir, "sync")
	if err != nil {
		return 0, err
	}
	defer file.Close()
	times := make([]float64, 50)
	for i := range times {
		start := time.Now()
		_, err := file.Write(make([]byte, 4096))
		if err := errors.Join(err, file.Sync()); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds() * 1e3
	}
	return report.Quantile(times, 0.5), nil
}

package load

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hagaki/hagaki/bench/internal/proc"
	"github.com/hagaki/hagaki/bench/internal/report"
)

const clipBytes = 1 << 30

var (
	clipCPU    = metric{"CPU", "ms a GiB"}
	clipMemory = metric{"Peak memory", "MiB"}
)

func clipRow() Row {
	const peer = "ffmpeg -c copy"
	return Row{
		ID: "clip", Work: "Cleaning a 1 GiB video, from file to file",
		prepare: func(s *stage) ([]side, error) {
			if _, err := exec.LookPath("ffmpeg"); err != nil {
				return nil, errors.New("needs ffmpeg")
			}
			cleaner := filepath.Join(s.Dir, "cleanclip")
			if _, err := output(exec.CommandContext(s.ctx, "go", "build", "-C", "..", "-o", cleaner, "./internal/test/cleanclip")); err != nil {
				return nil, err
			}
			v, err := makeVideo(s)
			if err != nil {
				return nil, err
			}
			return []side{
				{hagakiSide, func(s *stage) (sample, error) { return v.rewrite(s, cleaner, v.path) }},
				{peer, func(s *stage) (sample, error) {
					return v.rewrite(s, "ffmpeg", "-loglevel", "error", "-i", v.path, "-c", "copy", "-movflags", "+faststart")
				}},
			}, nil
		},
		figures: []figure{
			{clipCPU, hagakiSide, peer, atMost(1)},
			{clipMemory, hagakiSide, peer, []report.Target{{Limit: 150, Absolute: true}}},
		},
	}
}

type video struct {
	path    string
	size    int64
	packets []byte // how many each stream has
}

// makeVideo repeats a second of noise, which is as dense as a phone's frames, with the index last as a phone writes it.
func makeVideo(s *stage) (v video, err error) {
	second := filepath.Join(s.Dir, "second.mp4")
	v.path = filepath.Join(s.Dir, "video.mp4")
	encode := strings.Fields("-f lavfi -i testsrc2=640x360:30,noise=alls=40:allf=t -f lavfi -i anoisesrc -t 1 -preset ultrafast -b:v 16M -maxrate 16M -bufsize 4M")
	for _, args := range [][]string{
		append(encode, second),
		{"-stream_loop", "-1", "-i", second, "-c", "copy", "-metadata", "location=+48.8577+002.2950/", "-fs", strconv.Itoa(s.count(clipBytes)), v.path},
	} {
		if _, err := output(exec.CommandContext(s.ctx, "ffmpeg", args...)); err != nil {
			return v, err
		}
	}
	info, err := os.Stat(v.path)
	if err != nil {
		return v, err
	}
	v.size = info.Size()
	v.packets, err = countPackets(s, v.path)
	return v, err
}

// rewrite measures the second run of a program that takes the file to write as its last argument.
// In a virtual machine, the first pays several times its work for memory that the host had taken back.
func (v video) rewrite(s *stage, program string, args ...string) (sample, error) {
	out := filepath.Join(s.Dir, "out.mp4")
	if _, err := output(exec.CommandContext(s.ctx, program, append(args, out)...)); err != nil {
		return nil, err
	}
	if err := os.Remove(out); err != nil {
		return nil, err
	}
	cpu, peak, err := proc.Measure(exec.CommandContext(s.ctx, program, append(args, out)...))
	if err != nil {
		return nil, err
	}
	packets, err := countPackets(s, out)
	if err == nil && !bytes.Equal(packets, v.packets) {
		err = fmt.Errorf("the streams have %q packets, not %q", packets, v.packets)
	}
	return sample{clipCPU: milliseconds(cpu) * clipBytes / float64(v.size), clipMemory: float64(peak) / (1 << 20)}, err
}

func countPackets(s *stage, path string) ([]byte, error) {
	return output(exec.CommandContext(s.ctx, "ffprobe", "-v", "error", "-count_packets", "-show_entries", "stream=nb_read_packets", "-of", "csv=p=0", path))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", cmd.Args[0], err, out[max(0, len(out)-1000):])
	}
	return out, nil
}

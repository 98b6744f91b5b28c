package load

import (
	"bytes"
	"errors"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// uploadPasses is how often a round goes through the photos.
const uploadPasses = 3

var (
	photoCPU  = metric{"CPU", "ms a photo"}
	photoTime = metric{"Time", "ms a photo"}
)

func uploadRow() Row {
	const batched = "vipsthumbnail, all in one process"
	return Row{
		ID: "upload", Work: "A whole 12 MP JPEG upload: receive, clean, two thumbnails, store",
		prepare: func(s *stage) ([]side, error) {
			photos, err := findPhotos(s.Photos, "-photos")
			if err != nil {
				return nil, err
			}
			photos = slices.Repeat(photos, s.count(uploadPasses))
			return []side{
				{hagakiSide, func(s *stage) (sample, error) { return upload(s, photos) }},
				{batched, func(s *stage) (sample, error) { return thumbnail(s, photos, 1) }},
			}, nil
		},
		figures: []figure{
			{photoCPU, hagakiSide, batched, atMost(0.9)},
			{photoTime, hagakiSide, batched, nil},
		},
	}
}

// findPhotos returns what a flag's pattern matches, if vipsthumbnail and the other programs are there.
func findPhotos(pattern, flag string, programs ...string) ([]string, error) {
	for _, program := range append(programs, "vipsthumbnail") {
		if _, err := exec.LookPath(program); err != nil {
			return nil, errors.New("needs " + program)
		}
	}
	photos, err := filepath.Glob(pattern)
	if err != nil || len(photos) == 0 {
		return nil, fmt.Errorf("needs photos, and %s %s matches none", flag, pattern)
	}
	return photos, nil
}

func perPhoto(c cost, photos int) sample {
	return sample{photoCPU: milliseconds(c.cpu) / float64(photos), photoTime: milliseconds(c.elapsed) / float64(photos)}
}

func upload(s *stage, paths []string) (sample, error) {
	h, err := populate(s, 1, 1)
	if err != nil {
		return nil, err
	}
	photos := make([][]byte, len(paths))
	for i, path := range paths {
		if photos[i], err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}
	uploads := make([]struct{ Ref string }, len(photos))
	c, err := s.measure(func() error {
		return s.each(len(photos), 1, func(i int) error {
			return h.call(http.MethodPost, "/media", h.tokens[0], photos[i], &uploads[i])
		})
	}, h.server)
	if err != nil {
		return nil, err
	}
	for _, u := range uploads {
		for size, pixels := range map[string]int{"thumb": 800, "tiny": 256} {
			data, err := h.fetch(http.MethodGet, h.url("/media/"+u.Ref+"?size="+size), h.tokens[0], nil)
			if err == nil {
				err = checkThumbnail(data, pixels)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return perPhoto(c, len(photos)), nil
}

// thumbnail runs one vipsthumbnail on all the photos, which spares it its start-up. One worker
// thread costs it the least CPU.
func thumbnail(s *stage, photos []string, threads int) (sample, error) {
	output := filepath.Join(s.Dir, "thumbnail.jpg")
	// Without its cache, a photo that comes again is decoded again, as Hagaki must.
	flags := []string{"--size", "800", fmt.Sprint("--vips-concurrency=", threads), "--vips-cache-max=0", "-o", output}
	cmd, start := exec.CommandContext(s.ctx, "vipsthumbnail", append(flags, photos...)...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("vipsthumbnail: %w: %s", err, out)
	}
	c := cost{elapsed: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	data, err := os.ReadFile(output)
	if err != nil {
		return nil, err
	}
	return perPhoto(c, len(photos)), checkThumbnail(data, 800)
}

func checkThumbnail(data []byte, longSide int) error {
	img, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if size := img.Bounds().Size(); max(size.X, size.Y) != longSide {
		return fmt.Errorf("a thumbnail for %d pixels is %v", longSide, size)
	}
	return nil
}

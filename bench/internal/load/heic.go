package load

import (
	"cmp"
	"net/http"
	"os"
	"runtime"
	"time"
)

var thumbnailCPU = metric{"CPU until the thumbnail", "ms a photo"}

func heicRow() Row {
	const peer, helped, alone = "vipsthumbnail", "Hagaki with ffmpeg", "Hagaki alone"
	return Row{
		ID: "heic", Work: "A 12 MP HEIC, from upload to thumbnail",
		prepare: func(s *stage) ([]side, error) {
			photos, err := findPhotos(s.HEICs, "-heics", "ffmpeg")
			return []side{
				{helped, func(s *stage) (sample, error) { return uploadInTurn(s, photos) }},
				{alone, func(s *stage) (sample, error) { return uploadInTurn(s, photos, "--ffmpeg", "off") }},
				{peer, func(s *stage) (sample, error) {
					least, err := thumbnail(s, photos, 1)
					if err != nil {
						return nil, err
					}
					quickest, err := thumbnail(s, photos, runtime.NumCPU())
					return sample{thumbnailCPU: least[photoCPU], photoTime: quickest[photoTime]}, err
				}},
			}, err
		},
		figures: []figure{
			{thumbnailCPU, helped, peer, atMost(1)},
			{photoTime, helped, peer, nil},
			{photoTime, alone, peer, atMost(3)},
			{thumbnailCPU, alone, peer, nil},
		},
	}
}

// uploadInTurn lets the server come to rest after each photo, so that what it
// does in the background for one is not counted towards the next one's thumbnail.
func uploadInTurn(s *stage, paths []string, flags ...string) (sample, error) {
	st, err := template(s, 1, 1)
	if err != nil {
		return nil, err
	}
	h, err := st.serve(s, flags...)
	if err != nil {
		return nil, err
	}
	each := sample{}
	for _, path := range paths {
		photo, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var before, after time.Duration
		c, err := s.measure(func() (err error) {
			var u struct{ Ref string }
			before, _ = h.CPU() // measure reports a clock that cannot be read
			if err := h.call(http.MethodPost, "/media", h.tokens[0], photo, &u); err != nil {
				return err
			}
			data, err := h.fetch(http.MethodGet, h.url("/media/"+u.Ref+"?size=thumb"), h.tokens[0], nil)
			after, _ = h.CPU()
			return cmp.Or(err, checkThumbnail(data, 800))
		}, h.server)
		if err != nil {
			return nil, err
		}
		for m, d := range map[metric]time.Duration{thumbnailCPU: after - before, photoTime: c.elapsed} {
			each[m] += milliseconds(d) / float64(len(paths))
		}
	}
	return each, nil
}

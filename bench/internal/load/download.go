package load

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"
)

const largeFile = 1 << 30

var (
	thumbnailRate = metric{"A thumbnail, 16 connections", "answers/s"}
	throughput    = metric{"A 1 GiB file", "MiB/s"}
)

// A download is an object on the shelf, as each side is asked for it.
type download struct {
	call, file string
	size       int64
}

func downloadRow() Row {
	const peer = "nginx"
	return Row{
		ID: "download", Work: "Authorized downloads from the folder shelf",
		prepare: func(s *stage) ([]side, error) {
			photos, err := findPhotos(s.Photos, "-photos", "nginx")
			if err != nil {
				return nil, err
			}
			st, small, large, err := shelve(s, photos[0])
			return []side{
				{hagakiSide, func(s *stage) (sample, error) {
					h, err := st.serve(s)
					if err != nil {
						return nil, err
					}
					return fetchFlatOut(s, h.server, func(d download) string { return h.url(d.call) }, st.tokens[1], small, large)
				}},
				{peer, func(s *stage) (sample, error) {
					v, err := startNginx(s, st.dir)
					if err != nil {
						return nil, err
					}
					return fetchFlatOut(s, v, func(d download) string { return "http://" + v.address + "/" + d.file }, st.tokens[1], small, large)
				}},
			}, err
		},
		figures: []figure{{thumbnailRate, hagakiSide, peer, atLeast(0.3)}, {throughput, hagakiSide, peer, atLeast(0.8)}},
	}
}

// shelve has one person send a photo and a large file to another.
func shelve(s *stage, photoPath string) (st store, small, large download, err error) {
	h, err := populate(s, 2, 2)
	if err != nil {
		return st, small, large, err
	}
	defer h.Stop()
	photo, err := os.ReadFile(photoPath)
	var picture, file struct{ Ref string }
	large.size = int64(s.count(largeFile))
	err = cmp.Or(err,
		h.call(http.MethodPost, "/media", h.tokens[0], photo, &picture),
		h.call(http.MethodPost, "/media?as=file&name=large", h.tokens[0], make([]byte, large.size), &file))
	err = cmp.Or(err, h.call(http.MethodPost, "/rooms/"+h.rooms[0]+"/events", h.tokens[0],
		object{"clientMessageId": "k", "attachments": []string{picture.Ref, file.Ref}}, nil))
	small.call, large.call = "/media/"+picture.Ref+"?size=thumb", "/media/"+file.Ref
	thumb, thumbErr := h.fetch(http.MethodGet, h.url(small.call), h.tokens[1], nil)
	small.size = int64(len(thumb))
	return h.store, small, large, cmp.Or(err, thumbErr, fs.WalkDir(os.DirFS(h.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		for _, d := range []*download{&small, &large} {
			if info, err := os.Stat(filepath.Join(h.dir, path)); err == nil && info.Size() == d.size {
				d.file = path
			}
		}
		return err
	}))
}

func startNginx(s *stage, root string) (*server, error) {
	var written error
	v, err := s.start(func(address, _ string) *exec.Cmd {
		config := fmt.Sprintf(`daemon off; pid pid; worker_processes auto; events {}
			http { access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000000; open_file_cache max=100;
			client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
			server { listen %s; root %q; location /readyz { return 200; } } }`, address, root)
		if os.Geteuid() == 0 { // or the workers could not read the folder
			config = "user root; " + config
		}
		written = os.WriteFile(filepath.Join(s.Dir, "nginx.conf"), []byte(config), 0o600)
		return exec.Command("nginx", "-p", s.Dir, "-c", "nginx.conf", "-e", "stderr")
	})
	if err := cmp.Or(written, err); err != nil {
		return nil, err
	}
	return v, v.awaitReady("http://" + v.address)
}

func fetchFlatOut(s *stage, v *server, address func(download) string, token string, small, large download) (sample, error) {
	get := func(d download, buffer []byte) error {
		request, err := http.NewRequestWithContext(s.ctx, http.MethodGet, address(d), nil)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := v.client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		// io.Discard by itself would read 8 KiB at a time, and the generator would be the limit.
		n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, buffer)
		if err == nil && n != d.size {
			err = fmt.Errorf("%s with %d bytes in place of %d", response.Status, n, d.size)
		}
		return err
	}
	var answers atomic.Int64
	many, err := s.measure(func() error {
		end := time.Now().Add(s.duration(2 * time.Second))
		return s.each(senderCount, senderCount, func(int) (err error) {
			for buffer := make([]byte, 256<<10); err == nil && time.Now().Before(end); answers.Add(1) {
				err = get(small, buffer)
			}
			return err
		})
	}, v)
	if err != nil {
		return nil, err
	}
	one, err := s.measure(func() error { return get(large, make([]byte, 1<<20)) }, v)
	return sample{
		thumbnailRate: float64(answers.Load()) / many.elapsed.Seconds(),
		throughput:    float64(large.size) / (1 << 20) / one.elapsed.Seconds(),
	}, err
}

package media

import (
	"errors"
	"sync"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/disk"
	"github.com/hagaki/hagaki/media/shelf"
)

// reserveOf returns what uploads leave free of a disk, so that the database can
// still sign people in, delete and checkpoint.
func reserveOf(total int64) int64 { return min(max(total/20, 16<<20), 512<<20) }

func diskFull() error {
	return api.Errorf(api.CodeQuotaExceeded,
		"The server's disk is full: it has no room for this upload. Delete some attachments, or tell an administrator.").Because("disk_full")
}

// orDiskFull names the cause when something else filled the disk first.
func orDiskFull(err error) error {
	if isDiskFull(err) || errors.Is(err, shelf.ErrFull) {
		return diskFull()
	}
	return err
}

// volume counts what this node is about to write to one disk. A nil one, like an
// S3 shelf, has room for anything.
type volume struct {
	dir     string
	measure func(dir string) (free, total int64, err error)

	mu       sync.Mutex
	promised int64
}

// fits needs d.mu. A disk that cannot be measured is left to fail by itself.
func (d *volume) fits(bytes int64) error {
	if free, total, err := d.measure(d.dir); err == nil && total > 0 && free-bytes < reserveOf(total) {
		return diskFull()
	}
	return nil
}

// A promise is room on a disk that one writer may count on.
type promise struct {
	on   *volume
	left int64
}

// promise sets bytes aside, if that leaves spare bytes beyond the reserve.
func (d *volume) promise(bytes, spare int64) (*promise, error) {
	if d == nil {
		return &promise{}, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.fits(d.promised + bytes + spare); err != nil {
		return nil, err
	}
	d.promised += bytes
	return &promise{d, bytes}, nil
}

// spend comes before each write. Past what was promised, it takes only what is
// promised to nobody else.
func (p *promise) spend(bytes int64) error {
	d := p.on
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	covered := min(bytes, p.left)
	p.left, d.promised = p.left-covered, d.promised-covered
	if covered < bytes {
		bytes += d.promised
	}
	return d.fits(bytes)
}

// end gives back what was not spent.
func (p *promise) end() {
	if d := p.on; d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		p.left, d.promised = 0, d.promised-p.left
	}
}

// space is the disks that uploads take, usually one and the same.
type space struct {
	spoolDir     string
	spool, shelf *volume
}

func newSpace(spoolDir, shelfDir string, onS3 bool) space {
	s := space{spoolDir: spoolDir, spool: &volume{dir: spoolDir, measure: disk.Space}}
	switch {
	case onS3:
	case sameDisk(spoolDir, shelfDir):
		s.shelf = s.spool
	default:
		s.shelf = &volume{dir: shelfDir, measure: disk.Space}
	}
	return s
}

// owed returns what unfinished resumable uploads will yet take of a folder shelf:
// their missing bytes, and a second copy of one while it is finished.
func (s space) owed(q db.Querier) (missing, largest int64, err error) {
	if s.shelf == nil {
		return 0, 0, nil
	}
	err = q.QueryRow(`SELECT CAST(COALESCE(SUM(u.length - u.received), 0) AS BIGINT), COALESCE(MAX(u.length), 0)
		FROM media_uploads u WHERE u.removed IS NULL
			AND EXISTS (SELECT 1 FROM media_items i WHERE i.ref = u.ref AND i.state = 'receiving')`).Scan(&missing, &largest)
	return missing, largest, err
}

// admit refuses an upload in one request that would not fit, in the spool and
// then on the shelf, beside those under way. It promises the room in the spool.
func (s space) admit(q db.Querier, size int64) (*promise, error) {
	missing, largest, err := s.owed(q)
	if err != nil {
		return nil, err
	}
	onShelf := missing + max(largest, size)
	if s.shelf == s.spool {
		return s.spool.promise(size, onShelf)
	}
	if _, err := s.shelf.promise(0, onShelf); err != nil {
		return nil, err
	}
	return s.spool.promise(size, 0)
}

// admitResumable is admit for an upload whose parts pass through the spool one by one.
func (s space) admitResumable(q db.Querier, size, part int64) error {
	missing, largest, err := s.owed(q)
	if err == nil {
		_, err = s.shelf.promise(0, missing+size+max(largest, size))
	}
	if err == nil {
		_, err = s.spool.promise(0, min(size, part))
	}
	return err
}

// diskReport describes the disk of a folder shelf, or else that of the spool.
type diskReport struct {
	Total   int64 `json:"total"`
	Free    int64 `json:"free"`
	Reserve int64 `json:"reserve"`
	Room    int64 `json:"room"`
	Low     bool  `json:"low"`
}

func (s space) report(q db.Querier) (r diskReport, err error) {
	d := s.shelf
	if d == nil {
		d = s.spool
	}
	missing, largest, err := s.owed(q)
	if err != nil {
		return r, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Free, r.Total, err = d.measure(d.dir); err != nil {
		return r, err
	}
	r.Reserve = reserveOf(r.Total)
	r.Room = max(0, r.Free-r.Reserve-d.promised-missing-largest)
	r.Low = r.Room < min(r.Total/10, 10<<30)
	return r, nil
}

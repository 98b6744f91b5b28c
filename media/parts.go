package media

import (
	"cmp"
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"sort"
	"strings"

	"github.com/minio/sio"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media/format"
)

// sio encrypts in packages, each of which can be read without those before it.
const (
	plainPackage  = 64 << 10
	sealedPackage = plainPackage + 32
)

// sealing returns the cipher for one thing of an upload. Each has a key of its
// own, so parts cannot be swapped, and none can be had without the token.
func (u *resumable) sealing(thing string) sio.Config {
	key, _ := hkdf.Key(sha256.New, []byte(u.token), nil, "hagaki upload "+thing, 32) // Only a far longer key can fail.
	return sio.Config{Key: key, MinVersion: sio.Version20}
}

func (u *resumable) sealText(text string) (string, error) {
	var sealed strings.Builder
	_, err := sio.Encrypt(&sealed, strings.NewReader(text), u.sealing("metadata"))
	return base64.StdEncoding.EncodeToString([]byte(sealed.String())), err
}

func (u *resumable) unsealText(sealed string) (string, error) {
	if sealed == "" { // sio makes nothing of nothing, and cannot read it.
		return "", nil
	}
	var text strings.Builder
	_, err := sio.Decrypt(&text, base64.NewDecoder(base64.StdEncoding, strings.NewReader(sealed)), u.sealing("metadata"))
	return text.String(), err
}

// partName sorts as its offset does.
func partName(offset int64) string { return fmt.Sprintf("part%015d", offset) }

// addPart stores the next part of body, which has at least one more byte. It
// outlasts its request, whose end may be the very reason that the part is short.
func (s *Service) addPart(u *resumable, turn int64, body io.Reader) error {
	// Each part is an object and a row, so there must not be one for every byte.
	if u.parts > 1000+u.received/(16<<10) {
		return api.Errorf(api.CodeTooLarge, "This upload has come in too many small pieces. Start again, with pieces of at least 16 KiB.")
	}
	name, most := partName(u.received), min(s.partSize, u.length-u.received)
	room, err := s.space.spool.promise(0, 0)
	if err != nil {
		return err
	}
	file, err := createSpool(s.space.spoolDir)
	if err != nil {
		return spoolFailed(err)
	}
	defer file.Close()
	// The shelf must be told a part's size first, so the part waits in the spool.
	arrived := &untilFailure{Reader: io.LimitReader(body, most)}
	sealed, err := sio.Encrypt(writerFunc(func(p []byte) (int, error) {
		if err := room.spend(int64(len(p))); err != nil {
			return 0, err
		}
		return file.Write(p)
	}), arrived, u.sealing(name))
	if err != nil {
		return spoolFailed(err)
	}
	expires := after(unsentLife)
	part := format.FormOf(name, "", io.NewSectionReader(file, 0, sealed))
	err = s.write(s.running, write{ref: u.ref, forms: []format.Form{part}, later: true, record: func(tx *db.Tx, _ int64) error {
		if found, err := tx.Exec(`UPDATE media_items SET due_at = $2 WHERE ref = $1 AND state = 'receiving'`, u.ref, expires); found == 0 {
			return cmp.Or(err, noUpload())
		}
		if found, err := tx.Exec(`UPDATE media_uploads SET received = received + $3, parts = parts + 1 WHERE id = $1 AND turn = $2`,
			u.id, turn, arrived.bytes); found == 0 {
			return cmp.Or(err, wrongOffset())
		}
		return nil
	}})
	if err != nil {
		return err
	}
	u.received, u.parts, u.expires = u.received+arrived.bytes, u.parts+1, expires
	return arrived.failure
}

// untilFailure ends where its reader fails, and keeps the failure.
type untilFailure struct {
	io.Reader
	bytes   int64
	failure error
}

func (r *untilFailure) Read(p []byte) (int, error) {
	if r.failure != nil {
		return 0, io.EOF
	}
	n, err := r.Reader.Read(p)
	if r.bytes += int64(n); err != nil && err != io.EOF {
		r.failure, err = err, io.EOF
	}
	return n, err
}

// readParts lets work read the whole upload, decrypted as it is read.
func (s *Service) readParts(ctx context.Context, u *resumable, work func(*io.SectionReader) error) error {
	parts, err := db.All(s.db.With(ctx), func(o *object) []any { return []any{&o.size, &o.key} },
		`SELECT size, shelf_key FROM media_objects WHERE ref = $1 ORDER BY size`, u.ref)
	if err != nil {
		return err
	}
	return readShelf(u.length, func(offset int64) (io.ReadCloser, error) {
		next := sort.Search(len(parts), func(i int) bool { return parts[i].size > partName(offset) })
		if next == 0 {
			return nil, noUpload() // The sweeper has begun on it.
		}
		part, start := parts[next-1], int64(0)
		if _, err := fmt.Sscanf(part.size, "part%d", &start); err != nil {
			return nil, err
		}
		skipped := (offset - start) / plainPackage
		sealed, err := s.shelf.Get(ctx, part.key, skipped*sealedPackage)
		if err != nil {
			return nil, err
		}
		cipher := u.sealing(part.size)
		cipher.SequenceNumber = uint32(skipped)
		plain, err := sio.DecryptReader(sealed, cipher)
		if err == nil {
			_, err = io.CopyN(io.Discard, plain, (offset-start)%plainPackage)
		}
		if err != nil {
			_ = sealed.Close() // It was only read.
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{plain, sealed}, nil
	}, work)
}

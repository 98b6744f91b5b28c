package media

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/media/format"
)

// An archive is chosen in one request and fetched in another, because only a
// plain GET lets every browser stream to disk, and no URL holds thousands of references.

const (
	maxArchiveRefs = 4000
	archiveLife    = time.Hour
	// archivesKept is how many a person may have waiting. A further one replaces the oldest.
	archivesKept = 16
)

type archiveAnswer struct {
	URL   string `json:"url"`
	Name  string `json:"name"`
	Count int    `json:"count"`
	Bytes int64  `json:"bytes"`
}

func (s *Service) prepareArchive(w http.ResponseWriter, r *http.Request) error {
	var asked struct {
		Refs     []string `json:"refs"`
		TimeZone string   `json:"timeZone"`
	}
	if err := httpx.Decode(w, r, &asked); err != nil {
		return err
	}
	ctx, actorID, zone := r.Context(), auth.From(r.Context()).ActorID, zoneOf(asked.TimeZone)
	if len(asked.Refs) == 0 {
		return api.Errorf(api.CodeInvalid, `Name the attachments in "refs".`)
	}
	if len(asked.Refs) > maxArchiveRefs {
		return api.Errorf(api.CodeTooLarge, "An archive may hold at most %d attachments.", maxArchiveRefs).Because("archive_too_large").WithLimit(maxArchiveRefs)
	}
	if err := s.limits.rate.Allow(actorID); err != nil {
		return err
	}
	id := db.NewID()
	answer, readable := archiveAnswer{URL: s.apiPath + "/archives/" + id}, map[string]bool{}
	err := s.db.With(ctx).Each(`SELECT i.ref, o.bytes FROM media_items i JOIN media_objects o ON o.ref = i.ref AND o.size = 'original'
		WHERE i.ref`+s.db.In("$1")+` AND (`+string(mayRead)+`)`, []any{db.List(asked.Refs), actorID, after(0)}, func(row db.Row) error {
		var ref string
		var bytes int64
		err := row.Scan(&ref, &bytes)
		readable[ref], answer.Count, answer.Bytes = true, answer.Count+1, answer.Bytes+bytes
		return err
	})
	if err != nil {
		return err
	}
	refs := slices.DeleteFunc(asked.Refs, func(ref string) bool {
		defer delete(readable, ref) // One that is named twice goes in once.
		return !readable[ref]
	})
	if answer.Name, err = s.archiveName(ctx, actorID, refs, zone); err != nil {
		return err
	}
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		tx.Queue(`DELETE FROM media_archives WHERE expires_at <= $1 OR actor_id = $2
			AND id NOT IN (SELECT id FROM media_archives WHERE actor_id = $2 ORDER BY id DESC LIMIT $3)`, after(0), actorID, archivesKept-1)
		tx.Queue(`INSERT INTO media_archives (id, actor_id, refs, time_zone, expires_at) VALUES ($1, $2, $3, $4, $5)`,
			id, actorID, strings.Join(refs, " "), zone.String(), after(archiveLife))
		return nil
	})
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, answer)
}

// archiveName names an archive after the first of refs that is still there.
func (s *Service) archiveName(ctx context.Context, actorID string, refs []string, zone *time.Location) (string, error) {
	for _, ref := range refs {
		a, err := s.find(ctx, ref, actorID, mayRead)
		var from origin
		if err == nil {
			from, err = s.originOf(ctx, a, actorID, zone)
		}
		switch {
		case errors.Is(err, noAttachment()):
		case err != nil || from.room == "":
			return "Hagaki.zip", err
		default:
			return withSuffix(from.room+".zip", from.sent.Format(" 2006-01-02")), nil
		}
	}
	return "", noAttachment()
}

func (s *Service) downloadArchive(w http.ResponseWriter, r *http.Request) error {
	ctx, actorID := r.Context(), auth.From(r.Context()).ActorID
	var list, zoneName string
	err := s.db.QueryRow(ctx, `SELECT refs, time_zone FROM media_archives WHERE id = $1 AND actor_id = $2 AND expires_at > $3`,
		httpx.Param(r, "archiveId"), actorID, after(0)).Scan(&list, &zoneName)
	if errors.Is(err, db.ErrNoRows) {
		return api.Errorf(api.CodeNotFound, "You have no such archive. It may have expired: choose the attachments again.")
	}
	if err != nil {
		return err
	}
	refs, zone := strings.Fields(list), zoneOf(zoneName)
	name, err := s.archiveName(ctx, actorID, refs, zone)
	if err != nil {
		return err
	}
	// The status waits for the first bytes, so that a shelf which is down gets a proper answer.
	begun := false
	archive := zip.NewWriter(writerFunc(func(p []byte) (int, error) {
		if !begun {
			begun = true
			w.Header().Set("Content-Type", "application/zip")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
			guarded{w}.WriteHeader(http.StatusOK)
		}
		return w.Write(p)
	}))
	if err = s.pack(ctx, archive, actorID, refs, zone); err == nil {
		err = archive.Close()
	}
	if err == nil || !begun {
		return err
	}
	if ctx.Err() == nil {
		s.log.Warn("an archive was cut short", "error", err)
	}
	panic(http.ErrAbortHandler) // Ending in order would pass half an archive off as whole.
}

// pack authorizes each attachment as its turn comes, and leaves out those that are gone by then.
func (s *Service) pack(ctx context.Context, to *zip.Writer, actorID string, refs []string, zone *time.Location) error {
	taken := map[string]int{}
	add := func(ref string) error {
		a, err := s.find(ctx, ref, actorID, mayRead)
		if err != nil {
			return err
		}
		from, err := s.originOf(ctx, a, actorID, zone)
		if err != nil {
			return err
		}
		c, err := s.contentOf(ctx, a, format.Original)
		if err != nil {
			return err
		}
		body, err := s.open(ctx, c, 0)
		if err != nil {
			return err
		}
		defer body.Close()
		header := &zip.FileHeader{Name: unique(portable(downloadName(a, c.mediaType, from)), taken), Modified: from.sent}
		if from.sent.IsZero() {
			header.Modified = time.Now().In(zone)
		}
		header.SetMode(0o644)
		entry, err := to.CreateHeader(header)
		if err == nil {
			_, err = io.CopyN(entry, body, c.bytes)
		}
		return err
	}
	for _, ref := range refs {
		if err := add(ref); err != nil && !errors.Is(err, noAttachment()) {
			return err
		}
	}
	return nil
}

// unique numbers a name that is taken, in any case, since some file systems ignore it.
func unique(name string, taken map[string]int) string {
	wanted, given := strings.ToLower(name), name
	for taken[strings.ToLower(given)] > 0 {
		taken[wanted]++
		given = withSuffix(name, fmt.Sprintf(" (%d)", taken[wanted]))
	}
	taken[strings.ToLower(given)] = 1
	return given
}

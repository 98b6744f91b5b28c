package media

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"
	"time"
	_ "time/tzdata" // A container may have no zone files.
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/chat/roomlog"
	"github.com/hagaki/hagaki/media/format"
)

// maxName is the most bytes that file systems allow in a name.
const maxName = 255

// fileName returns a sender's name for a file as one line that reads in the order
// of its characters and names no folder. So no direction override can hide its ending.
func fileName(given string) string {
	name := strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '/' || r == '\\':
			return '_'
		case r == '\t' || r == '\n' || unicode.In(r, unicode.Zl, unicode.Zp):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == '\uFEFF':
			return -1
		}
		return r
	}, given))
	if strings.Trim(name, ". ") == "" {
		return "file"
	}
	return withSuffix(norm.NFC.String(name), "")
}

// withSuffix puts suffix before the name's extension, and shortens what comes before to fit.
func withSuffix(name, suffix string) string {
	extension := path.Ext(name)
	if len(extension) > 32 {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	if room := maxName - len(suffix) - len(extension); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return stem + suffix + extension
}

// portable returns a name that Windows, too, can give a file.
func portable(name string) string {
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, fileName(name)), ". ")
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	if len(stem) == 4 && stem[3] >= '1' && stem[3] <= '9' && (stem[:3] == "COM" || stem[:3] == "LPT") ||
		stem == "CON" || stem == "PRN" || stem == "AUX" || stem == "NUL" {
		return withSuffix("_"+name, "")
	}
	return name
}

// origin is where and when an attachment was sent. It is zero for an unsent one.
type origin struct {
	room string
	sent time.Time
}

func (s *Service) originOf(ctx context.Context, a *attachment, actorID string, zone *time.Location) (origin, error) {
	if a.messageID == "" {
		return origin{}, nil
	}
	q := s.db.With(ctx)
	message, err := roomlog.Message(q, a.roomID, a.messageID)
	var name string
	if err == nil {
		name, err = roomlog.NameFor(q, a.roomID, actorID)
	}
	if errors.Is(err, noAttachment()) { // It went just now.
		return origin{}, nil
	}
	// A leading dot would hide the file.
	return origin{portable(cmp.Or(strings.TrimLeft(name, ". "), "Hagaki")), message.Sent().In(zone)}, err
}

// downloadName says when a picture or a clip was sent, never when it was taken.
func downloadName(a *attachment, mediaType string, from origin) string {
	switch {
	case a.kind() == api.KindFile:
		return a.name
	case from.room == "":
		return "hagaki-" + a.Ref[:8] + format.Extension(mediaType)
	default:
		return withSuffix(from.room+format.Extension(mediaType), from.sent.Format(" 2006-01-02 15.04.05"))
	}
}

// zoneOf gives UTC for a zone that it does not know, since a name is no reason to refuse a download.
func zoneOf(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
		return zone
	}
	return time.UTC
}

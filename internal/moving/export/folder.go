package export

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Folder takes an export's files, one at a time. Names have forward slashes.
type Folder interface {
	// Has reports whether an earlier export left this file, whole.
	Has(name string) bool
	Put(name string, modified time.Time, write func(io.Writer) error) error
}

// ZIP is a Folder that streams.
type ZIP struct {
	*zip.Writer
	prefix string
}

// NewZIP starts a ZIP file, which Close ends.
func NewZIP(out io.Writer) ZIP { return ZIP{Writer: zip.NewWriter(out)} }

// Under returns a folder inside the same file.
func (z ZIP) Under(folder string) ZIP { return ZIP{z.Writer, path.Join(z.prefix, folder)} }

// Has implements Folder.
func (ZIP) Has(string) bool { return false }

// Put implements Folder.
func (z ZIP) Put(name string, modified time.Time, write func(io.Writer) error) error {
	header := &zip.FileHeader{Name: path.Join(z.prefix, name), Modified: modified}
	if slices.Contains([]string{".html", ".json", ".jsonl"}, path.Ext(name)) {
		header.Method = zip.Deflate
	}
	header.SetMode(0o600)
	entry, err := z.CreateHeader(header)
	if err != nil {
		return err
	}
	return write(entry)
}

// Dir is a Folder on disk, whose files are private.
type Dir string

// Has implements Folder.
func (d Dir) Has(name string) bool {
	_, err := os.Stat(filepath.Join(string(d), name))
	return err == nil
}

// Put puts a whole file in place, or changes nothing.
func (d Dir) Put(name string, modified time.Time, write func(io.Writer) error) error {
	name = filepath.Join(string(d), name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	out := bufio.NewWriter(file)
	if err := cmp.Or(write(out), out.Flush(), file.Sync()); err != nil {
		return errors.Join(err, file.Close())
	}
	if err := errors.Join(file.Close(), os.Chtimes(file.Name(), modified, modified)); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// maxName leaves room for a date, within what every file system allows.
const maxName = 180

// FileName makes of any text a name that every system can give to a file.
func FileName(text string) string {
	name := strings.Trim(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`/\<>:"|?*`, r) || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return '_'
		}
		return r
	}, text), ". ")
	if len(name) > maxName {
		ending := name[len(name)-16:]
		name = strings.ToValidUTF8(name[:maxName-len(ending)], "") + strings.ToValidUTF8(ending, "")
	}
	return cmp.Or(name, "_")
}

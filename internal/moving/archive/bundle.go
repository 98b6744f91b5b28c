package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hagaki/hagaki/api"
)

const (
	// MaxFiles bounds the files of one export, and maxDirectory the bytes that list them in a ZIP.
	MaxFiles     = 200_000
	maxDirectory = 24 << 20

	// A ZIP may unpack to this many times its size, and to leastUnpacked in any case.
	maxInflation  = 100
	leastUnpacked = 256 << 20
)

// Bundle is the files of one export. No name in them reaches outside it.
type Bundle struct {
	name string
	// top holds the files that may be the chat.
	top  []File
	find func(path string) (File, bool)
	// allowance bounds the bytes that an import unpacks. It is 0 if nothing is packed.
	allowance int64
	held      io.Closer
}

// Close releases what OpenPath opened.
func (b *Bundle) Close() error {
	if b.held == nil {
		return nil
	}
	return b.held.Close()
}

// OpenPath opens a ZIP, a folder, or a chat file whose attachments lie beside it.
func OpenPath(name string) (*Bundle, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return openFolder(name)
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("an export is read more than once, so it must be a file or a folder")}
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	b, err := FromFile(info.Name(), file, info.Size())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if b.held = file; b.allowance == 0 {
		b.find = finderIn(filepath.Dir(name))
	}
	return b, nil
}

func openFolder(dir string) (*Bundle, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &Bundle{name: filepath.Base(absolute), find: finderIn(dir)}
	return b, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case entry.IsDir() && strings.Contains(name, "/"):
			return fs.SkipDir
		case mayBeChat(name):
			if file, found := b.find(name); found {
				b.top = append(b.top, file)
			}
		}
		return nil
	})
}

// finderIn finds regular files under dir, and follows no link out of it.
func finderIn(dir string) func(string) (File, bool) {
	return func(name string) (File, bool) {
		root, err := os.OpenRoot(dir)
		if err != nil || !inside(name) {
			return File{}, false
		}
		defer root.Close()
		// macOS decomposes the accents in a name.
		for _, spelling := range []string{name, norm.NFC.String(name), norm.NFD.String(name)} {
			if info, err := root.Stat(spelling); err == nil && info.Mode().IsRegular() {
				return File{name, info.Size(), func() (io.ReadCloser, error) { return os.OpenInRoot(dir, spelling) }}, true
			}
		}
		return File{}, false
	}
}

// inside also leaves out hidden files, which no export has and a home folder does.
func inside(name string) bool {
	return fs.ValidPath(name) && !strings.Contains(name, `\`) && !strings.Contains("/"+name, "/.") && !strings.HasPrefix(name, "__MACOSX/")
}

func mayBeChat(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".txt", ".json", ".jsonl", ".html":
		return strings.Count(name, "/") <= 2
	}
	return false
}

// FromFiles bundles the files of a folder.
func FromFiles(name string, files []File) *Bundle {
	index := make(map[string]File, len(files))
	b := &Bundle{name: name, find: func(name string) (File, bool) {
		file, found := index[norm.NFC.String(name)]
		return file, found
	}}
	for _, file := range files {
		if !inside(file.Path) {
			continue
		}
		if index[norm.NFC.String(file.Path)] = file; mayBeChat(file.Path) {
			b.top = append(b.top, file)
		}
	}
	return b
}

// Whole returns the file that from reads.
func Whole(name string, from io.ReaderAt, size int64) File {
	return File{name, size, func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(from, 0, size)), nil }}
}

// FromFile bundles a ZIP, or a chat file by itself.
func FromFile(name string, content io.ReaderAt, size int64) (*Bundle, error) {
	var magic [4]byte
	if _, err := content.ReadAt(magic[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic[:2]) != "PK" || magic[2] > 7 {
		b := FromFiles("", nil)
		b.top = []File{Whole(name, content, size)}
		return b, nil
	}
	guard := &directoryGuard{ReaderAt: content, left: maxDirectory}
	packed, err := zip.NewReader(guard, size)
	if damaged(err) {
		return nil, refuse("import_damaged", "%s is a ZIP file that is damaged or cut short. Export or download it again.", name)
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	guard.lifted = true
	if len(packed.File) > MaxFiles {
		return nil, TooManyFiles()
	}
	var files []File
	for _, entry := range packed.File {
		if entry.Mode().IsRegular() {
			// Some programs on Windows pack with its separator.
			files = append(files, File{path.Clean(strings.ReplaceAll(entry.Name, `\`, "/")), int64(min(entry.UncompressedSize64, 1<<60)), entry.Open})
		}
	}
	b := FromFiles(strings.TrimSuffix(name, path.Ext(name)), files)
	b.allowance = max(leastUnpacked, maxInflation*size)
	return b, nil
}

// TooManyFiles refuses an export of more than MaxFiles.
func TooManyFiles() error {
	return api.Errorf(api.CodeTooLarge, "An export may hold at most %d files. Export a shorter period.", MaxFiles).
		Because("import_too_many_files").WithLimit(MaxFiles)
}

// directoryGuard bounds what zip.NewReader holds: it keeps every entry that it
// reads, and makes room at once for as many as a ZIP64 end record claims.
type directoryGuard struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (g *directoryGuard) ReadAt(p []byte, offset int64) (int, error) {
	n, err := g.ReaderAt.ReadAt(p, offset)
	if g.lifted {
		return n, err
	}
	g.left -= n
	if g.left < 0 || n >= 40 && bytes.HasPrefix(p, []byte("PK\x06\x06")) && binary.LittleEndian.Uint64(p[32:]) > MaxFiles {
		return 0, TooManyFiles()
	}
	return n, err
}

// title is what the export is called when it does not say.
func (b *Bundle) title(chat File) string {
	own := strings.TrimSuffix(path.Base(chat.Path), path.Ext(chat.Path))
	if own == "_chat" || own == "result" || own == "messages" {
		return cmp.Or(b.name, own)
	}
	return own
}

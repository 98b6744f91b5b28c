package archive

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is one file of an export.
type File struct {
	Path string
	Size int64
	open func() (io.ReadCloser, error)
}

// damaged tells a fault of the export from a failure to reach it.
func damaged(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	return corrupt || errors.Is(err, zip.ErrFormat) || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrAlgorithm) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// readText gives use the file as UTF-8, without a byte order mark.
func (f File) readText(use func(io.Reader) error) error {
	content := f.Open()
	defer content.Close()
	err := use(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	if content.Damaged() {
		return refuse("import_damaged", "%s is damaged, or packed with a password: %v.", f.Path, content.err)
	}
	if content.err != nil {
		return content.err
	}
	return err
}

// Content reads a File. A packed one cannot be read from the middle, so going
// back unpacks it again.
type Content struct {
	file       File
	from       io.ReadCloser
	at, wanted int64
	err        error
}

// Open returns the file's content. A failure shows in the first Read.
func (f File) Open() *Content { return &Content{file: f} }

// Damaged reports whether reading failed by a fault of the file's own.
func (c *Content) Damaged() bool {
	return damaged(c.err) || errors.Is(c.err, fs.ErrPermission)
}

func (c *Content) Read(p []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err
	}
	if c.wanted >= c.file.Size {
		return 0, io.EOF
	}
	if n, err = c.read(p[:min(int64(len(p)), c.file.Size-c.wanted)]); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if c.err = err; err != nil {
		return 0, err
	}
	c.at += int64(n)
	c.wanted = c.at
	return n, nil
}

func (c *Content) read(p []byte) (n int, err error) {
	if c.from == nil || c.wanted < c.at {
		c.Close()
		from, err := c.file.open()
		if err != nil {
			return 0, err
		}
		c.from, c.at = from, 0
	}
	if c.wanted > c.at {
		if _, err := io.CopyN(io.Discard, c.from, c.wanted-c.at); err != nil {
			return 0, err
		}
		c.at = c.wanted
	}
	n, err = c.from.Read(p)
	if c.at+int64(n) < c.file.Size {
		return n, err
	}
	// A ZIP compares its checksum past the last byte, which must not be given out before.
	if err == nil {
		_, err = c.from.Read(make([]byte, 1))
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// Seek implements io.Seeker, and reads nothing.
func (c *Content) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += c.wanted
	case io.SeekEnd:
		offset += c.file.Size
	}
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	c.wanted = offset
	return offset, nil
}

// Close releases the file.
func (c *Content) Close() {
	if c.from != nil {
		_ = c.from.Close() // It was only read.
		c.from = nil
	}
}

// Err returns the failure that ended reading, if one did.
func (c *Content) Err() error { return c.err }

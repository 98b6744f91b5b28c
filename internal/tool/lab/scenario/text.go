package scenario

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadText returns a file's text.
func ReadText(path string, limit int64) (string, error) { return (&File{Path: path}).text(limit) }

// read hands parse the file's text, and names the file in any error.
func (f *File) read(limit int64, parse func(text string) error) error {
	text, err := f.text(limit)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err == nil {
		err = parse(text)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", f.Path, err)
	}
	return nil
}

func (f *File) text(limit int64) (string, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	if f.SHA256 != "" && f.SHA256 != digest {
		return "", fmt.Errorf("the file has changed since the run: its SHA-256 is %s, not %.64q", digest, f.SHA256)
	}
	f.SHA256 = digest
	data, _, err = transform.Bytes(transform.Chain(utf.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return "", atLine(1+bytes.Count(data, []byte("\n")), "this is not UTF-8 text: save the file as UTF-8")
	}
	return lineEnds.Replace(string(data)), nil
}

func atLine(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line, fmt.Errorf(format, args...))
}

// tidy gives one spelling to what looks the same: composed accents, plain
// spaces and letters, and no invisible direction marks.
func tidy(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) || r == '\u200b' || r == '\ufeff' {
			return -1
		}
		return r
	}, norm.NFKC.String(s))
	return strings.Join(strings.Fields(s), " ")
}

// keyword is tidy for a word of ours, whose case and joints do not matter.
func keyword(s string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(tidy(s)))
}

// cleanName returns a name that is safe to print.
func cleanName(what, s string) (string, error) {
	switch s = tidy(s); {
	case s == "":
		return "", fmt.Errorf("the %s is empty", what)
	case utf8.RuneCountInString(s) > maxName:
		return "", fmt.Errorf("the %s is longer than %d characters", what, maxName)
	case strings.ContainsFunc(s, unicode.IsControl):
		return "", fmt.Errorf("the %s %q has a control character", what, s)
	}
	return s, nil
}

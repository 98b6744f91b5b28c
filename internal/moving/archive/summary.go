package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// listed bounds each list in a Summary, and maxPeople the authors that it tells apart.
	listed    = 100
	maxPeople = 100_000
)

// Summary is what a chat holds.
type Summary struct {
	Source   string    `json:"source"`
	Name     string    `json:"name"`
	Messages int       `json:"messages"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	// People holds those of the Authors who wrote most.
	Authors int      `json:"authors"`
	People  []Person `json:"people"`
	// Attachments counts those that the export has, and Bytes their size.
	Attachments int   `json:"attachments"`
	Bytes       int64 `json:"bytes"`
	// Missing counts those that it lacks, and MissingNames has the first few that it names.
	Missing      int      `json:"missing"`
	MissingNames []string `json:"missingNames"`
	// Notices counts the lines that nobody wrote, such as calls and changes of
	// members. They are not imported.
	Notices int `json:"notices"`

	// Zoneless says that Options.Zone placed some times.
	Zoneless bool `json:"zoneless"`
	// DateOrder is how most dates were read, if they are written in numbers.
	DateOrder string `json:"dateOrder,omitempty"`
	// Assumed counts dates in a second style that could be read either way, and
	// were read like the rest.
	Assumed int `json:"assumed"`
	// Undated holds the numbers of the first few lines that come before any
	// message, which are left out, or whose stamp is impossible or in another
	// program's form, which continue the message before.
	Undated []int `json:"undated"`

	// Digest is the same for the same messages and files, however they are packed.
	Digest string `json:"-"`
}

// Person is one author.
type Person struct {
	Name     string `json:"name"`
	Messages int    `json:"messages"`
}

func (s *Summary) undated(line int) {
	if len(s.Undated) < listed {
		s.Undated = append(s.Undated, line)
	}
}

func (c *Chat) summarize(ctx context.Context) error {
	s, digest, written := &c.Summary, sha256.New(), map[string]int{}
	s.MissingNames, s.Undated = []string{}, []int{}
	err := c.each(ctx, s, func(m Message) error {
		if s.Messages++; s.Messages == 1 || m.Time.Before(s.First) {
			s.First = m.Time
		}
		if m.Time.After(s.Last) {
			s.Last = m.Time
		}
		if len(written) < maxPeople {
			written[m.Author]++
		}
		fmt.Fprintln(digest, m.Time.UnixMilli(), m.Author, len(m.Text), m.Text)
		for _, a := range m.Attachments {
			if file, found := c.Find(a); found {
				s.Attachments, s.Bytes = s.Attachments+1, s.Bytes+min(file.Size, c.Allowance())
				fmt.Fprintln(digest, file.Size)
			} else if s.Missing++; a.Path != "" && len(s.MissingNames) < listed {
				s.MissingNames = append(s.MissingNames, OneLine(a.Name))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if s.Messages == 0 {
		return refuse("import_empty", "%s holds no message that a person wrote.", c.file.Path)
	}
	for name, count := range written {
		s.People = append(s.People, Person{name, count})
	}
	slices.SortFunc(s.People, func(a, b Person) int { return cmp.Or(b.Messages-a.Messages, strings.Compare(a.Name, b.Name)) })
	s.Authors, s.People = len(s.People), slices.Clone(s.People[:min(len(s.People), listed)])
	s.Name, s.Digest = OneLine(s.Name), fmt.Sprintf("%x", digest.Sum(nil))
	return nil
}

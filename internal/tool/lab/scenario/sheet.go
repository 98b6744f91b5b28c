package scenario

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// titleLines is how far down the header may be.
const titleLines = 50

// Row is one row of a CSV file.
type Row struct {
	Line  int
	sheet *sheet
	cells []string
}

// Has reports whether the file has a column.
func (r Row) Has(column string) bool { return slices.Contains(r.sheet.names, column) }

// Cell is "" for a column that is not there.
func (r Row) Cell(column string) string {
	if i := slices.Index(r.sheet.names, column); i >= 0 && i < len(r.cells) {
		return strings.TrimSpace(r.cells[i])
	}
	return ""
}

// Number reads a cell as a number. Between semicolons, a comma is the decimal mark.
func (r Row) Number(column string) (float64, error) {
	text := strings.Replace(tidy(r.Cell(column)), "−", "-", 1)
	if r.sheet.separator == ';' {
		text = strings.Replace(text, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.EqualFold(text, "NaN") {
		return 0, fmt.Errorf("%s must be a number, with a point for decimals, not %.40q", column, r.Cell(column))
	}
	return x, nil
}

// ReadSheet hands each row of a CSV file to use. Errors name the file and the line.
func ReadSheet(path string, limit int64, columns []string, use func(Row) error) error {
	return (&File{Path: path}).read(limit, func(text string) error {
		var wanted [][]string
		for _, column := range columns {
			wanted = append(wanted, []string{column})
		}
		s, err := findHeader(text, wanted)
		if err != nil {
			return err
		}
		return s.each(use)
	})
}

// sheet is a CSV file whose columns are known.
type sheet struct {
	// line is the header's, and below the text after it.
	line      int
	below     string
	separator rune
	// required are those of names that every row must reach.
	names, required []string
}

func newCSV(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// name finds the wanted columns, each under the first of its spellings that is
// there, and gives them their first spelling. It returns those that are missing.
func (s *sheet) name(names []string, wanted [][]string) (missing []string) {
	s.names, s.required = nil, nil
	for _, name := range names {
		s.names = append(s.names, keyword(name))
	}
	for _, spellings := range wanted {
		found := slices.IndexFunc(spellings, func(spelling string) bool { return slices.Contains(s.names, spelling) })
		if found < 0 {
			missing = append(missing, spellings[0])
			continue
		}
		column := spellings[found]
		if standard, ok := synonyms[column]; ok {
			s.names[slices.Index(s.names, column)], column = standard, standard
		}
		s.required = append(s.required, column)
	}
	return missing
}

// findHeader takes the first line that names the columns, under any separator.
func findHeader(text string, wanted [][]string) (*sheet, error) {
	all := new(sheet).name(nil, wanted)
	nearest, missing := 0, all
	for line := 1; line <= titleLines && text != ""; line++ {
		var this string
		this, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			s := &sheet{line: line, below: text, separator: separator}
			names, _ := newCSV(strings.TrimLeft(this, "#%"), separator).Read() // What does not parse is no header.
			if absent := s.name(names, wanted); len(absent) == 0 {
				return s, nil
			} else if len(absent) < len(missing) {
				nearest, missing = line, absent
			}
		}
	}
	want := "it needs a header with the columns " + strings.Join(all, ", ")
	if nearest > 0 {
		return nil, atLine(nearest, "there is no column named %s: %s", strings.Join(missing, " or "), want)
	}
	return nil, fmt.Errorf("none of the first %d lines names the columns: %s", titleLines, want)
}

func (s *sheet) each(use func(Row) error) error {
	for i, name := range s.names {
		if slices.Contains(s.required, name) && slices.Index(s.names, name) != i {
			return atLine(s.line, "two columns are named %s", name)
		}
	}
	for records := newCSV(s.below, s.separator); ; {
		cells, err := records.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return atLine(s.line+broken.StartLine, `a quote is misplaced or never closed: put the whole text in quotes, and write " inside it as ""`)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		line, _ := records.FieldPos(0)
		if line += s.line; blank(cells) {
			continue
		}
		if err = s.fits(cells); err == nil {
			err = use(Row{line, s, cells})
		}
		if err != nil {
			return atLine(line, "%w", err)
		}
	}
}

func blank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

func (s *sheet) fits(cells []string) error {
	if strings.HasPrefix(cells[0], "```") && len(cells) == 1 {
		return errors.New("remove the code fence")
	}
	named := len(s.names)
	for s.names[named-1] == "" {
		named--
	}
	if len(cells) > len(s.names) && !blank(cells[named:]) {
		return fmt.Errorf("there are more cells than columns: put quotes around a text that has %q in it", s.separator)
	}
	for _, name := range s.required {
		if slices.Index(s.names, name) >= len(cells) {
			return fmt.Errorf("the row ends before its %s column", name)
		}
	}
	return nil
}

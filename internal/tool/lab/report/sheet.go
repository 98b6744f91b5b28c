package report

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hagaki/hagaki/internal/tool/lab/finding"
)

// Inert puts an apostrophe before a text that a spreadsheet would take for a formula.
func Inert(text string) string {
	if strings.IndexAny(text, "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

// writeSheet writes a duration as seconds, and a number that is undefined as an empty cell.
func writeSheet(w io.Writer, sheet finding.Sheet) error {
	out := csv.NewWriter(w)
	record := strings.Split(sheet.Head, ",")
	_ = out.Write(record) // Error reports it below.
	sheet.Rows(func(cells ...any) {
		for i, cell := range cells {
			switch value := cell.(type) {
			case int:
				record[i] = strconv.Itoa(value)
			case time.Duration:
				record[i] = strconv.FormatFloat(float64(value.Microseconds())/1e6, 'f', -1, 64)
			case float64:
				if record[i] = ""; !math.IsNaN(value) {
					record[i] = strconv.FormatFloat(value, 'f', -1, 64)
				}
			default:
				record[i] = Inert(fmt.Sprint(value))
			}
		}
		_ = out.Write(record)
	})
	out.Flush()
	return out.Error()
}

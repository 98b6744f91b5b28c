// Package compat owns the lists of what outside programs may rely on: the
// names in api and client, the command line, and the API's routes and fields.
// Each is a text file here, one promise a line; cmd/hagaki's tests hold the build to them.
package compat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Check compares what the build offers with the list at path. With update, new
// lines are added to the list. A line that is gone fails either way, and can
// only be taken out by hand.
func Check(path string, offered []string, update bool) error {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if gone := without(promised, offered); len(gone) > 0 {
		return fmt.Errorf("%s promises what has changed or is gone:\n\t%s", path, strings.Join(gone, "\n\t"))
	}
	added := without(offered, promised)
	if len(added) == 0 {
		return nil
	}
	if !update {
		return fmt.Errorf("%s lacks these; to promise them, run go test ./cmd/hagaki -run Compat -update:\n\t%s",
			path, strings.Join(added, "\n\t"))
	}
	lines := slices.Compact(slices.Sorted(slices.Values(offered)))
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

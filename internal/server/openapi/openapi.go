// Package openapi owns the OpenAPI 3.1 description of the HTTP API and of the
// socket's frames. It is written in one file an area, and served as one document.
package openapi

import (
	"embed"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"
)

//go:embed head.yaml components.yaml paths schemas
var files embed.FS

// Handler serves the document of a server whose public URL has this path.
func Handler(basePath string) http.Handler {
	server := "/" + strings.Trim(basePath, "/")
	document := indented("head.yaml", 0) +
		"servers:\n  - url: " + strconv.Quote(server) + "\n" +
		"paths:\n" + indented("paths/*.yaml", 2) +
		"components:\n" + indented("components.yaml", 2) +
		"  schemas:\n" + indented("schemas/*.yaml", 4)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(document))
	})
}

// indented joins the files that match a pattern. Embedded files cannot fail to be read.
func indented(pattern string, spaces int) string {
	var out strings.Builder
	names, _ := fs.Glob(files, pattern)
	for _, name := range names {
		data, _ := files.ReadFile(name)
		for line := range strings.Lines(string(data)) {
			if line != "\n" {
				out.WriteString(strings.Repeat(" ", spaces))
			}
			out.WriteString(line)
		}
	}
	return out.String()
}

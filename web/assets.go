package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"
)

const (
	page   = "index.html"
	entry  = "main.js"
	worker = "sw.js"
)

// mediaTypes is fixed here because the mime package asks the operating system, and a browser
// refuses a module that is served under the wrong type.
var mediaTypes = map[string]string{
	".css":         "text/css; charset=utf-8",
	".html":        "text/html; charset=utf-8",
	".js":          "text/javascript; charset=utf-8",
	".png":         "image/png",
	".svg":         "image/svg+xml",
	".webmanifest": "application/manifest+json",
}

type asset struct {
	mediaType string
	hash      string
	plain     []byte
	gzipped   func() []byte // nil for a format that is compressed already
}

// build reads the app, and fills in the two files that depend on the rest: the page and the
// service worker.
func build(source fs.FS, basePath string) (map[string]*asset, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(source, "app", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && mediaTypes[path.Ext(name)] != "" {
			files[name[len("app/"):]], err = fs.ReadFile(source, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for name, data := range files {
		if ext := path.Ext(name); ext == ".js" || ext == ".css" {
			files[name] = withoutComments(data)
		}
	}
	if files[page], err = renderPage(files, basePath); err != nil {
		return nil, err
	}
	if files[worker], err = renderWorker(files); err != nil {
		return nil, err
	}
	assets := map[string]*asset{}
	for name, data := range files {
		assets[name] = newAsset(name, data)
	}
	return assets, nil
}

var wholeLineComment = regexp.MustCompile(`(?m)^[ \t]*(?://.*|/\*(?:[^*]|\*+[^*/])*\*+/)$`)

// withoutComments empties the lines that hold only a comment, which a browser would download for
// nothing. The rest keep their numbers. No string can hold such a line: ESLint refuses a template
// that has a line break in it.
func withoutComments(source []byte) []byte {
	return wholeLineComment.ReplaceAllFunc(source, func(comment []byte) []byte {
		return bytes.Repeat([]byte("\n"), bytes.Count(comment, []byte("\n")))
	})
}

func newAsset(name string, data []byte) *asset {
	a := &asset{mediaType: mediaTypes[path.Ext(name)], hash: digest(data), plain: data}
	if path.Ext(name) != ".png" {
		a.gzipped = sync.OnceValue(func() []byte {
			// Neither a valid level nor a write to memory can fail.
			var out bytes.Buffer
			w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression)
			_, _ = w.Write(data)
			_ = w.Close()
			return out.Bytes()
		})
	}
	return a
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

var staticImport = regexp.MustCompile(`(?m)^(?:import|export|\})[^"\n]* from "(\.[^"]+)";$`)

// renderPage names every module that the entry needs at once, so that a browser fetches them
// together and not one level of imports at a time.
func renderPage(files map[string][]byte, basePath string) ([]byte, error) {
	modules := []string{entry}
	for i := 0; i < len(modules); i++ {
		for _, match := range staticImport.FindAllSubmatch(files[modules[i]], -1) {
			if name := path.Join(path.Dir(modules[i]), string(match[1])); !slices.Contains(modules, name) {
				modules = append(modules, name)
			}
		}
	}
	layout, err := template.New(page).Parse(string(files[page]))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, map[string]any{"Base": basePath, "Modules": modules[1:]})
	return out.Bytes(), err
}

// renderWorker puts the list of files and a hash of their contents before the worker's script. A
// change to any file therefore changes the script, which is what makes a browser update.
func renderWorker(files map[string][]byte) ([]byte, error) {
	urls := []string{"./"}
	var hashes []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hashes = fmt.Appendln(hashes, name, digest(files[name]))
		if name != page && name != worker {
			urls = append(urls, name)
		}
	}
	release, err := json.Marshal(map[string]any{"version": digest(hashes), "assets": urls})
	return fmt.Appendf(nil, "self.RELEASE = %s;\n%s", release, files[worker]), err
}

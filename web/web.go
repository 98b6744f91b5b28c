// Package web serves the browser app, which is embedded in the binary as the plain ES modules and
// style sheets under app/.
package web

import (
	"bytes"
	"embed"
	"net/http"
	"strconv"
	"strings"
	"time"
)

//go:embed app
var source embed.FS

// policy lets the page run only its own files and talk only to its own origin. Trusted Types turn
// innerHTML and its kin into errors; the one policy allowed names the service worker's script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"media-src 'self' blob:; connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'self'; " +
	"form-action 'none'; frame-ancestors 'self'; " +
	"require-trusted-types-for 'script'; trusted-types worker"

// Handler serves the app's page at "/" and "/rooms/{id}", and its files beside it. basePath is the
// path of the public URL, such as "/" or "/chat/"; requests arrive with it already stripped.
func Handler(basePath string) http.Handler {
	assets, err := build(source, strings.TrimSuffix(basePath, "/")+"/")
	if err != nil {
		panic("web: the embedded app is broken: " + err.Error())
	}
	mux := http.NewServeMux()
	mux.Handle("GET /rooms/{id}", assets[page])
	for name, file := range assets {
		if name == page {
			name = "{$}"
		}
		mux.Handle("GET /"+name, file)
	}
	return mux
}

// ServeHTTP answers with the file, compressed where that helps. File names carry no version, so a
// browser must revalidate each one.
func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", a.mediaType)
	header.Set("Cache-Control", "no-cache")
	header.Set("X-Content-Type-Options", "nosniff")
	if a.mediaType == mediaTypes[".html"] {
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin")
	}
	body, tag := a.plain, a.hash
	if a.gzipped != nil {
		header.Add("Vary", "Accept-Encoding")
		if acceptsGzip(r) {
			body, tag = a.gzipped(), tag+"-gzip"
			header.Set("Content-Encoding", "gzip")
		}
	}
	header.Set("ETag", strconv.Quote(tag))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		coding, weight, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(offer, " ", "")), ";q=")
		if coding == "gzip" {
			q, err := strconv.ParseFloat(weight, 64)
			return err != nil || q > 0
		}
	}
	return false
}

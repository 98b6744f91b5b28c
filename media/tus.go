package media

import (
	"encoding/base64"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/auth"
	"github.com/hagaki/hagaki/internal/httpx"
)

// This file speaks tus 1.0 (https://tus.io/protocols/resumable-upload), with its
// extensions for creation, termination and expiration.

const (
	tusVersion  = "1.0.0"
	maxMetadata = 4 << 10
)

func (s *Service) tusRoutes(r chi.Router) {
	r.Options("/uploads", httpx.Handle(s.tusOptions))
	r.Post("/uploads", tus(s.tusCreate))
	methods := map[string]http.HandlerFunc{
		http.MethodHead: tus(s.tusHead), http.MethodPatch: tus(s.tusPatch), http.MethodDelete: tus(s.tusDelete),
	}
	for method, handler := range methods {
		r.Method(method, "/uploads/{token}", handler)
	}
	r.Post("/uploads/{token}", func(w http.ResponseWriter, r *http.Request) {
		if handler := methods[r.Header.Get("X-HTTP-Method-Override")]; handler != nil {
			handler(w, r)
			return
		}
		httpx.Fail(w, r, api.Errorf(api.CodeInvalid, "X-HTTP-Method-Override must be HEAD, PATCH or DELETE. To finish an upload, add /finish to its URL."))
	})
	r.Post("/uploads/{token}/finish", httpx.Handle(s.tusFinish))
}

func tus(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Tus-Resumable", tusVersion)
		w.Header().Set("Cache-Control", "no-store")
		if r.Header.Get("Tus-Resumable") != tusVersion {
			w.Header().Set("Tus-Version", tusVersion)
			return httpx.JSON(w, http.StatusPreconditionFailed, map[string]any{
				"error": api.Errorf(api.CodeUnsupportedVersion, "Send the header Tus-Resumable: %s.", tusVersion),
			})
		}
		return handle(w, r)
	})
}

func (s *Service) tusOptions(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Tus-Resumable", tusVersion)
	w.Header().Set("Tus-Version", tusVersion)
	w.Header().Set("Tus-Extension", "creation,termination,expiration")
	setNumber(w, "Tus-Max-Size", s.formats.Largest())
	return httpx.NoContent(w)
}

func (s *Service) tusCreate(w http.ResponseWriter, r *http.Request) error {
	length, err := number(r, "Upload-Length")
	if err != nil {
		return err
	}
	u, err := s.startResumable(r.Context(), auth.From(r.Context()).ActorID, length, r.Header.Get("Upload-Metadata"))
	if err != nil {
		s.countUpload(err)
		return err
	}
	// A path, since only the client knows by which name it reached this server.
	w.Header().Set("Location", s.apiPath+"/uploads/"+u.token)
	describe(w, u)
	w.WriteHeader(http.StatusCreated)
	return nil
}

func (s *Service) resumableOf(r *http.Request) (*resumable, error) {
	return s.findResumable(r.Context(), auth.From(r.Context()).ActorID, httpx.Param(r, "token"))
}

func (s *Service) tusHead(w http.ResponseWriter, r *http.Request) error {
	u, err := s.resumableOf(r)
	if err != nil {
		return err
	}
	describe(w, u)
	setNumber(w, "Upload-Length", u.length)
	if u.metadata != "" {
		w.Header().Set("Upload-Metadata", u.metadata)
	}
	w.WriteHeader(http.StatusOK)
	return nil
}

func (s *Service) tusPatch(w http.ResponseWriter, r *http.Request) error {
	u, err := s.resumableOf(r)
	if err != nil {
		return err
	}
	if declared, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); declared != "application/offset+octet-stream" {
		return api.Errorf(api.CodeUnsupportedMedia, "Send the header Content-Type: application/offset+octet-stream.")
	}
	offset, err := number(r, "Upload-Offset")
	switch {
	case err != nil:
		return err
	case offset != u.received:
		return wrongOffset()
	case r.ContentLength > u.length-offset:
		return pastLength()
	}
	if err := s.extend(r.Context(), u, clientBody{r.Body, s}); err != nil {
		return err
	}
	describe(w, u)
	return httpx.NoContent(w)
}

func (s *Service) tusDelete(w http.ResponseWriter, r *http.Request) error {
	u, err := s.resumableOf(r)
	if err != nil {
		return err
	}
	if err := s.terminate(r.Context(), u); err != nil {
		return err
	}
	return httpx.NoContent(w)
}

func (s *Service) tusFinish(w http.ResponseWriter, r *http.Request) error {
	upload, err := s.finish(auth.From(r.Context()).ActorID, httpx.Param(r, "token"))
	if err != nil {
		return err
	}
	return httpx.JSON(w, http.StatusCreated, upload)
}

func describe(w http.ResponseWriter, u *resumable) {
	setNumber(w, "Upload-Offset", u.received)
	if !u.finished {
		w.Header().Set("Upload-Expires", time.UnixMilli(u.expires).UTC().Format(http.TimeFormat))
	}
}

func setNumber(w http.ResponseWriter, name string, n int64) {
	w.Header().Set(name, strconv.FormatInt(n, 10))
}

// number takes one that is too great to hold for the greatest, which every limit refuses.
func number(r *http.Request, name string) (int64, error) {
	n, err := strconv.ParseUint(r.Header.Get(name), 10, 62)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, api.Errorf(api.CodeInvalid, "Send the header %s, with a number of bytes.", name)
	}
	return int64(n), nil
}

// parseMetadata reads Upload-Metadata: keys and their values in base64, parted by commas.
func parseMetadata(header string) (asFile bool, name string, err error) {
	if len(header) > maxMetadata {
		return false, "", api.Errorf(api.CodeTooLarge, "Upload-Metadata may hold at most %d bytes.", maxMetadata)
	}
	values := map[string]string{}
	for pair := range strings.SplitSeq(header, ",") {
		key, encoded, _ := strings.Cut(strings.TrimSpace(pair), " ")
		value, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return false, "", api.Errorf(api.CodeInvalid, "Each value in Upload-Metadata must be in base64.")
		}
		values[key] = string(value)
	}
	if !httpx.Storable(values["filename"]) {
		return false, "", api.Errorf(api.CodeInvalid, "The filename in Upload-Metadata must be UTF-8 text without NUL.")
	}
	asFile, err = parseAs(values["as"])
	return asFile, values["filename"], err
}

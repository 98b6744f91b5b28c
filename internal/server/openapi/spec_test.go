package openapi_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hagaki/hagaki/internal/server/openapi"
)

type object = map[string]any

// spec judges real traffic by the document.
type spec struct {
	t        *testing.T
	root     object
	compiler *jsonschema.Compiler
	routes   []string
	mux      *http.ServeMux
	// unseen holds each documented answer, as "METHOD /path 200", until it is met.
	unseen map[string]bool
}

func load(t *testing.T, basePath string) *spec {
	served := httptest.NewRecorder()
	openapi.Handler(basePath).ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/", nil))
	s := &spec{t: t, compiler: jsonschema.NewCompiler(), mux: http.NewServeMux(), unseen: map[string]bool{}}
	require.NoError(t, yaml.Unmarshal(served.Body.Bytes(), &s.root))
	for pattern, item := range s.root["paths"].(object) {
		for method := range item.(object) {
			if method == "parameters" {
				continue
			}
			route := strings.ToUpper(method) + " " + pattern
			s.routes = append(s.routes, route)
			// The method goes in the path, since to a ServeMux a GET is a HEAD too.
			s.mux.Handle("/"+strings.ToUpper(method)+pattern, http.NotFoundHandler())
			for status := range s.at("paths", pattern, method, "responses") {
				if status != "default" {
					s.unseen[route+" "+status] = true
				}
			}
		}
	}
	slices.Sort(s.routes)
	closeNested(s.root)
	s.compiler.AssertFormat()
	require.NoError(t, s.compiler.AddResource("openapi.json", s.root))
	return s
}

// at returns a part of the document, or nil.
func (s *spec) at(keys ...string) object {
	node := s.root
	for _, key := range keys {
		node, _ = node[key].(object)
	}
	return node
}

// validate checks JSON against the schema at keys. The document lets objects
// gain fields; here it must name every field that really travels.
func (s *spec) validate(data []byte, keys ...string) error {
	pointer := ""
	for _, key := range keys {
		pointer += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
	}
	closed := "closed/" + url.PathEscape(pointer)
	_ = s.compiler.AddResource(closed, object{"$ref": "../openapi.json#" + pointer, "unevaluatedProperties": false}) // It may be there already.
	schema, err := s.compiler.Compile(closed)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// closeNested forbids unnamed fields in every property and item below node.
func closeNested(node any) {
	parent, _ := node.(object)
	for key, child := range parent {
		closeNested(child)
		schemas := object{}
		switch key {
		case "items":
			schemas[key] = child
		case "properties":
			schemas = child.(object)
		}
		for _, schema := range schemas {
			schema.(object)["unevaluatedProperties"] = false
		}
	}
}

// checkBody takes the keys of a request body or of a response.
func (s *spec) checkBody(header http.Header, body []byte, keys ...string) error {
	content := s.at(append(keys, "content")...)
	if content == nil && len(body) == 0 {
		return nil
	}
	kind, _, _ := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), "application/octet-stream"))
	for pattern := range content {
		if matched, _ := path.Match(pattern, kind); matched && kind == "application/json" {
			return s.validate(body, append(keys, "content", kind, "schema")...)
		} else if matched {
			return nil
		}
	}
	return fmt.Errorf("%v has no content of type %q", keys, kind)
}

func (s *spec) check(r *http.Request, sent []byte, resp *http.Response, answer []byte) error {
	_, matched := s.mux.Handler(&http.Request{URL: &url.URL{Path: "/" + r.Method + r.URL.Path}})
	if matched == "" {
		return errors.New("the document lacks this route")
	}
	method, pattern := r.Method, strings.TrimPrefix(matched, "/"+r.Method)
	route := method + " " + pattern
	keys := func(rest ...string) []string {
		return append([]string{"paths", pattern, strings.ToLower(method)}, rest...)
	}
	if resp.StatusCode >= http.StatusBadRequest {
		return s.checkBody(resp.Header, answer, "components", "responses", "Failure")
	}
	status := strconv.Itoa(resp.StatusCode)
	if s.at(keys("responses", status)...) == nil {
		return fmt.Errorf("the document lacks the status %s", status)
	}
	delete(s.unseen, route+" "+status)
	parameters, _ := s.at(keys()...)["parameters"].([]any)
	for name := range r.URL.Query() {
		if !slices.ContainsFunc(parameters, func(p any) bool { return p.(object)["name"] == name }) {
			return fmt.Errorf("the document lacks the parameter %s", name)
		}
	}
	if len(sent) > 0 {
		if err := s.checkBody(r.Header, sent, keys("requestBody")...); err != nil {
			return err
		}
	}
	return s.checkBody(resp.Header, answer, keys("responses", status)...)
}

// RoundTrip checks each request and its answer. A stream is left unread.
func (s *spec) RoundTrip(r *http.Request) (*http.Response, error) {
	var sent, answer []byte
	if r.GetBody != nil {
		body, _ := r.GetBody()
		sent, _ = io.ReadAll(body)
	}
	resp, err := (&http.Transport{DisableKeepAlives: r.Header.Get("Upgrade") == ""}).RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusSwitchingProtocols && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		defer resp.Body.Close()
		if answer, err = io.ReadAll(resp.Body); err != nil {
			return nil, err
		}
		resp.Body = io.NopCloser(bytes.NewReader(answer))
	}
	assert.NoError(s.t, s.check(r, sent, resp, answer), "%s %s answered %.500q", r.Method, r.URL, answer)
	return resp, nil
}

package demo

import (
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
)

//go:embed page
var page embed.FS

// panelTags is all that the demo adds to the app's page.
const panelTags = `<link rel="stylesheet" href="settings/controls.css" />
<link rel="stylesheet" href="demo/page/panel.css" />
<script type="module" src="demo/page/panel.js"></script>
`

func (d *demo) handler() http.Handler {
	app := d.node.Handler()
	mux := http.NewServeMux()
	mux.Handle("/", app)
	mux.Handle("GET /demo/page/{name}", http.HandlerFunc(servePanelFile))
	mux.Handle("GET /demo/state", httpx.Handle(d.streamState))
	mux.Handle("GET /demo/pictures/{id}", httpx.Handle(d.servePicture))
	mux.Handle("POST /demo/phone", httpx.Handle(d.changePhone))
	mux.Handle("POST /demo/answer", httpx.Handle(d.answer))
	mux.Handle("POST /demo/lose-ack", httpx.Handle(d.loseAck))

	sameSite := http.NewCrossOriginProtection()
	return httpx.Handle(func(w http.ResponseWriter, r *http.Request) error {
		if !d.isOwnName(r.Host) {
			return api.Errorf(api.CodeForbidden, "The demo answers only at an IP address, localhost, or the name given to --listen.")
		}
		// A link from elsewhere may open the page, which holds no data. All else is
		// judged as a POST would be, since a socket and a photo are both GETs.
		if !isPage(r) && sameSite.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header}) != nil {
			return api.Errorf(api.CodeForbidden, "The demo refuses requests from other sites.")
		}
		// The demo's own accounts come this way while they make the conversation.
		hasToken := r.Header.Get("Authorization") != ""
		if !strings.HasPrefix(r.URL.Path, "/demo/") && (hasToken || r.URL.Path == "/api/v1/sessions") {
			app.ServeHTTP(w, r)
			return nil
		}
		select {
		case <-d.ready:
		case <-d.stopping:
			return api.Errorf(api.CodeUnavailable, "The demo is stopping.")
		}
		if isPage(r) {
			return d.servePage(w, r)
		}
		r = d.signedIn(r)
		// The relay's own socket has no Origin.
		if r.URL.Path == "/chat" && r.Header.Get("Origin") != "" {
			return d.relaySocket(w, r)
		}
		mux.ServeHTTP(w, r)
		return nil
	})
}

// isOwnName stops DNS rebinding, in which another site points its own name at
// this address so that its pages count as the demo's.
func (d *demo) isOwnName(host string) bool {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || strings.EqualFold(host, "localhost") || (host != "" && strings.EqualFold(host, d.listenHost))
}

// isPage is false for the service worker's copy of the page, which asks for */*.
// What it keeps is then the plain app, which a real server on this address can use.
func isPage(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html") &&
		(r.URL.Path == "/" || path.Dir(r.URL.Path) == "/rooms")
}

// signedIn makes a request the visitor's, unless its cookie is someone's who
// was invited. Setting a cookie instead would sign the browser out of a real
// server on the same host, since cookies ignore ports.
func (d *demo) signedIn(r *http.Request) *http.Request {
	if _, err := d.node.Auth().Authenticate(r); err != nil {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+d.visitor.Token())
	}
	return r
}

func (d *demo) servePage(w http.ResponseWriter, r *http.Request) error {
	if _, err := d.node.Auth().Authenticate(d.signedIn(r)); err != nil {
		// The visitor signed out. If they changed the password too, the app asks for it.
		_ = d.visitor.signIn(r.Context())
	}
	plain := httptest.NewRecorder()
	d.node.Handler().ServeHTTP(plain, httptest.NewRequestWithContext(r.Context(), http.MethodGet, "/", nil))
	head, rest, found := strings.Cut(plain.Body.String(), "</head>")
	if !found {
		return fmt.Errorf("the app's page has no head (status %d)", plain.Code)
	}
	for _, name := range []string{"Content-Type", "Content-Security-Policy", "Referrer-Policy", "X-Content-Type-Options"} {
		w.Header()[name] = plain.Header()[name]
	}
	w.Header().Set("Cache-Control", "no-store")
	_, _ = fmt.Fprintf(w, "%s<meta name=\"demo-room\" content=%q />\n%s</head>%s", head, d.firstRoom, panelTags, rest)
	return nil
}

// servePanelFile points the panel's imports, which are written as they lie in
// the repository, at the modules that the page has already loaded.
func servePanelFile(w http.ResponseWriter, r *http.Request) {
	source, err := page.ReadFile("page/" + r.PathValue("name"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	kind := map[string]string{".js": "text/javascript", ".css": "text/css"}[path.Ext(r.URL.Path)]
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = strings.NewReplacer(`"../../../../web/app/`, `"../../`).WriteString(w, string(source))
}

// streamState sends the whole state as a server-sent event at each change.
func (d *demo) streamState(w http.ResponseWriter, r *http.Request) error {
	now, changed, err := d.board.counted(r.Context())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	for ; err == nil; now, changed, err = d.board.counted(r.Context()) {
		text, _ := json.Marshal(now) // Strings and numbers always encode.
		_, _ = fmt.Fprintf(w, "data: %s\n\n", text)
		_ = http.NewResponseController(w).Flush() // A reader that has gone ends the context.
		select {
		case <-changed:
		case <-r.Context().Done():
			return nil
		case <-d.stopping:
			return nil
		}
	}
	return nil //nolint:nilerr // The stream has begun; the page opens another.
}

func (d *demo) loseAck(w http.ResponseWriter, r *http.Request) error {
	var in struct{ On bool }
	if err := httpx.Decode(w, r, &in); err != nil {
		return err
	}
	if !in.On {
		d.board.update(func(s *state) { s.Stage = stageIdle })
	} else if err := d.board.restart(r.Context(), stageArmed); err != nil {
		return err
	}
	return httpx.NoContent(w)
}

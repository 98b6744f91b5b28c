package server

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/httpx"
	"github.com/hagaki/hagaki/internal/server/openapi"
	"github.com/hagaki/hagaki/web"
)

// routers are the places for a feature's routes. All refuse other sites' pages.
type routers struct {
	// root is outside /api/v1, and needs no session.
	root chi.Router
	// public and signedIn are under /api/v1.
	public, signedIn chi.Router
}

// add joins a feature to the node.
func (s *Server) add(work func(context.Context), mount func(routers)) {
	s.workers, s.mounts = append(s.workers, work), append(s.mounts, mount)
}

func (s *Server) route() {
	sameSite := s.refuseCrossSite()
	pages := web.Handler(s.env.PublicURL.Path)

	r := chi.NewRouter()
	if len(s.proxies) > 0 {
		r.Use(middleware.ClientIPFromXFF(s.proxies...))
	}
	r.Use(s.env.Guard(), httpx.Linger, s.observe())
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	r.Get("/readyz", httpx.Handle(s.ready))
	root := r.With(sameSite)
	r.Route("/api/v1", func(r chi.Router) {
		r.NotFound(httpx.Handle(noSuchCall))
		r.MethodNotAllowed(httpx.Handle(noSuchCall))
		r.Method(http.MethodGet, "/openapi.yaml", openapi.Handler(s.env.PublicURL.Path))
		for _, mount := range s.mounts {
			mount(routers{root: root, public: r.With(sameSite, httpx.SmallBodies), signedIn: r.With(sameSite, s.auth.Require)})
		}
	})
	r.NotFound(pages.ServeHTTP)
	s.router, s.handler = r, s.underSubpath(r)
}

// Routes lists what the node serves but for the app's pages, as "METHOD /pattern".
func (s *Server) Routes() []string {
	var routes []string
	_ = chi.Walk(s.router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		routes = append(routes, method+" "+pattern)
		return nil
	})
	slices.Sort(routes)
	return routes
}

func noSuchCall(_ http.ResponseWriter, r *http.Request) error {
	return api.Errorf(api.CodeNotFound, "The API has no %.20s call at this path. /api/v1/openapi.yaml lists its calls.", r.Method)
}

// refuseCrossSite turns away what another site's page asks of a browser. It
// judges a GET as it would a POST, since a socket and a photo are both GETs.
func (s *Server) refuseCrossSite() func(http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	// A parsed URL's scheme and host always make an origin.
	_ = protection.AddTrustedOrigin(s.env.PublicURL.Scheme + "://" + s.env.PublicURL.Host)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if protection.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header}) != nil {
				httpx.Fail(w, r, api.Errorf(api.CodeForbidden,
					"A request from another site is refused. If this is Hagaki's own page, set --public-url to its address."))
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (s *Server) untilShutdown(stream http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.streams, cancel)()
		stream.ServeHTTP(w, r.WithContext(ctx))
	})
}

// underSubpath serves the public URL's path whether or not a proxy has removed
// it, which also leaves the health checks at the root.
func (s *Server) underSubpath(next http.Handler) http.Handler {
	base := s.env.PublicURL.Path
	if base == "/" {
		return next
	}
	bare := strings.TrimSuffix(base, "/")
	stripped := http.StripPrefix(bare, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, base):
			stripped.ServeHTTP(w, r)
		case r.URL.Path == bare && r.Header.Get("Upgrade") == "": // The subpath may itself be /chat.
			http.Redirect(w, r, base, http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Package console is the web console: pages rendered on the server from embedded files, with no script.
package console

import (
	"context"
	"embed"
	"net/http"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/config"
)

// Path is the console's URL prefix on the admin port.
const Path = "/console/"

const (
	requestTimeout = 30 * time.Second
	maxFormBytes   = 64 << 10

	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed static templates
var files embed.FS

// A Console serves the pages. Sessions are in the database, so any processor can serve any request.
type Console struct {
	ops.Service
	Live     bool
	Sessions *auth.Sessions

	pages http.Handler
}

// Handler serves the console, and leaves every other path to the API.
func (c *Console) Handler(api http.Handler) http.Handler {
	c.pages = c.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && !strings.HasPrefix(r.URL.Path+"/", Path) {
			api.ServeHTTP(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin") // under no-referrer, a form's Origin would be "null"
		header.Set("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		c.pages.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (c *Console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(Path, http.StatusSeeOther))
	mux.HandleFunc("GET /console/static/console.css", static("console.css"))
	mux.HandleFunc("GET /console/static/icon.svg", static("icon.svg"))
	mux.HandleFunc("GET /console/static/decisions.css", static("decisions.css"))
	mux.HandleFunc("GET /console/static/orders.css", static("orders.css"))
	mux.HandleFunc("GET /console/static/operations.css", static("operations.css"))

	needs := func(scope config.Scope, pattern string, handle handler) {
		mux.Handle(pattern, c.serve(c.signedIn(scope, handle)))
	}
	needs(config.ScopeRead, "GET /console/", func(*request) error { return errNoPage })
	c.operationRoutes(mux, needs)
	c.orderRoutes(needs)
	c.decisionRoutes(needs)

	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(c.serve(func(r *request) error {
		r.PostForm = nil // or another site could have its text shown as the user's note
		return errCrossOrigin
	}))
	return http.MaxBytesHandler(protection.Handler(mux), maxFormBytes)
}

func static(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=300")
		http.ServeFileFS(w, r, files, "static/"+name)
	}
}

type router func(scope config.Scope, pattern string, handle handler)

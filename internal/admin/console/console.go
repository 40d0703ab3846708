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
	mux.Handle("GET /console/sign-in", c.serve(showSignIn))
	mux.Handle("POST /console/sign-in", c.serve(c.signIn))
	mux.Handle("POST /console/sign-out", c.serve(c.signOut))

	needs := func(scope config.Scope, pattern string, handle handler) {
		mux.Handle(pattern, c.serve(c.signedIn(scope, handle)))
	}
	needs(config.ScopeRead, "GET /console/", func(*request) error { return errNoPage })
	needs(config.ScopeRead, "GET /console/{$}", c.health)
	needs(config.ScopeRead, "GET /console/rejections", c.rejections)
	needs(config.ScopeOperate, "POST /console/rejections", c.acknowledge)
	needs(config.ScopeRead, "GET /console/deliveries", c.deliveries)
	needs(config.ScopeOperate, "POST /console/deliveries", c.actOnDestination)
	needs(config.ScopeRead, "GET /console/money", c.money)
	needs(config.ScopeRead, "GET /console/money.csv", c.moneyCSV)

	needs(config.ScopeRead, "GET /console/search", c.search)
	needs(config.ScopeRead, "GET /console/orders", c.orders)
	needs(config.ScopeRead, "GET /console/order", c.order)
	needs(config.ScopeOperate, "POST /console/order", c.reconcileOrder)
	needs(config.ScopeRead, "GET /console/amend", c.amendment)
	needs(config.ScopeRegister, "POST /console/amend", c.amend) // as in the admin API

	needs(config.ScopeRead, "GET /console/reviews", c.reviews)
	needs(config.ScopeRead, "GET /console/decided", c.decidedReviews)
	needs(config.ScopeRead, "GET /console/review", c.review)
	needs(config.ScopeOperate, "POST /console/review", c.decide)
	needs(config.ScopeOperate, "GET /console/decide", c.previewMany)
	needs(config.ScopeOperate, "POST /console/decide", c.decideMany)
	needs(config.ScopeRead, "GET /console/payments", c.moneyWithoutOrder)
	needs(config.ScopeRead, "GET /console/payment", c.payment)
	needs(config.ScopeOperate, "POST /console/payment", c.attachPayment)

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

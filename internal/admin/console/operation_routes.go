package console

import (
	"net/http"

	"github.com/tillwire/tillwire/internal/config"
)

func (c *Console) operationRoutes(mux *http.ServeMux, needs router) {
	mux.Handle("GET /console/sign-in", c.serve(showSignIn))
	mux.Handle("POST /console/sign-in", c.serve(c.signIn))
	needs(config.ScopeRead, "POST /console/sign-out", c.signOut)
	needs(config.ScopeRead, "GET /console/{$}", c.health)
	needs(config.ScopeRead, "GET /console/rejections", c.rejections)
}

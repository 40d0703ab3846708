package console

import (
	"net/http"

	"github.com/tillwire/tillwire/internal/config"
)

func (c *Console) operationRoutes(mux *http.ServeMux, needs router) {
	mux.Handle("GET /console/sign-in", c.serve(showSignIn))
	mux.Handle("POST /console/sign-in", c.serve(c.signIn))
	mux.Handle("POST /console/sign-out", c.serve(c.signOut))
	needs(config.ScopeRead, "GET /console/{$}", c.health)
	needs(config.ScopeRead, "GET /console/rejections", c.rejections)
	needs(config.ScopeOperate, "POST /console/rejections", c.acknowledge)
	needs(config.ScopeRead, "GET /console/deliveries", c.deliveries)
	needs(config.ScopeOperate, "POST /console/deliveries", c.actOnDestination)
	needs(config.ScopeRead, "GET /console/money", c.money)
	needs(config.ScopeRead, "GET /console/money.csv", c.moneyCSV)
}

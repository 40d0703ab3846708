package console

import "github.com/tillwire/tillwire/internal/config"

func (c *Console) orderRoutes(needs router) {
	needs(config.ScopeRead, "GET /console/search", c.search)
	needs(config.ScopeRead, "GET /console/orders", c.orders)
	needs(config.ScopeRead, "GET /console/order", c.order)
	needs(config.ScopeOperate, "POST /console/order", c.reconcileOrder)
}

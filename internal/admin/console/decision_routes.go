package console

import "github.com/tillwire/tillwire/internal/config"

func (c *Console) decisionRoutes(needs router) {
	needs(config.ScopeRead, "GET /console/reviews", c.reviews)
	needs(config.ScopeRead, "GET /console/review", c.review)
	needs(config.ScopeRead, "GET /console/payments", c.unattached)
	needs(config.ScopeRead, "GET /console/payment", c.payment)
	needs(config.ScopeOperate, "POST /console/review", c.decide)
	needs(config.ScopeOperate, "POST /console/payment", c.attachPayment)
}

package console

import "github.com/tillwire/tillwire/internal/config"

func (c *Console) decisionRoutes(needs router) {
	needs(config.ScopeRead, "GET /console/reviews", c.reviews)
	needs(config.ScopeRead, "GET /console/decided", c.decidedReviews)
	needs(config.ScopeRead, "GET /console/review", c.review)
	needs(config.ScopeOperate, "POST /console/review", c.decide)
	needs(config.ScopeOperate, "GET /console/decide", c.previewMany)
	needs(config.ScopeOperate, "POST /console/decide", c.decideMany)
	needs(config.ScopeRead, "GET /console/payments", c.moneyWithoutOrder)
	needs(config.ScopeRead, "GET /console/payment", c.payment)
	needs(config.ScopeOperate, "POST /console/payment", c.attachPayment)
	needs(config.ScopeRead, "GET /console/amend", c.amendment)
	needs(config.ScopeRegister, "POST /console/amend", c.amend) // as in the admin API
}

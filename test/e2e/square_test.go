package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/square/squaretest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func startWithSquare(t *testing.T, pace string) (*system, *apitest.Server) {
	s := newSystem(t)
	api, keys := squaretest.New(t)
	s.Env["API_KEY"] = squaretest.Token
	s.Config = fmt.Sprintf("reconcile: %s\nendpoints: {square: {secrets: [{env: SECRET}], %s}}", pace, keys)
	return s.start(), api
}

func TestAPaymentLinksOrderIsFoundThroughSquaresAPI(t *testing.T) {
	s, api := startWithSquare(t, idleRunner)
	s.register("A")
	paid := squaretest.Payment("P", "COMPLETED", "").With("amount_money", squaretest.Money(4000)).With("tip_money", squaretest.Money(300))
	api.Put("payments", paid)
	api.Put("orders", squaretest.Order("P", "A").With("total_money", squaretest.Money(4000)).With("total_discount_money", squaretest.Money(1000)))
	s.accept("square", squaretest.Event(webhookSecret, "payment.created", paid), squaretest.Event(webhookSecret, "payment.updated", paid))
	s.awaitStory("A", "paid")
	s.accept("square", squaretest.Event(webhookSecret, "payment.updated", paid), squaretest.Event(webhookSecret, "refund.updated", squaretest.Refund("R", "P", "COMPLETED", 4300)))
	Equal(t, "the order", fmt.Sprint(s.story("A"), " ", *s.order("A").Due), "paid refunded 4300")
	Equal(t, "reads of Square's order", api.Count("orders"), 1)
}

func TestSquaresLostChangesAreFoundAndDeliveredOnesCostNoQuery(t *testing.T) {
	s, api := startWithSquare(t, backfillingRunner)
	s.register("delivered", "lost", "refunded")
	now := func(entity apitest.Entity) apitest.Entity { return entity.WithTime("updated_at", time.Now()) }
	delivered := now(squaretest.Payment("P1", "COMPLETED", "delivered"))
	s.accept("square", squaretest.Event(webhookSecret, "payment.updated", delivered))
	api.Put("refunds", squaretest.Refund("R", "P3", "COMPLETED", total))
	api.Put("payments", delivered, now(squaretest.Payment("P0", "COMPLETED", "\x01")), now(squaretest.Payment("P2", "COMPLETED", "lost")),
		now(squaretest.Payment("P3", "COMPLETED", "refunded").With("refund_ids", `["R"]`)))
	s.awaitStory("lost", "paid")
	s.awaitStory("refunded", "paid refunded")
	Equal(t, "shipments of the refunded one", s.ships("refunded"), 0)
	s.awaitLog("cannot apply a listed change")

	api.Put("disputes", now(squaretest.Dispute("D", "P2", "LOST", 2)))
	s.awaitStory("lost", "paid charged_back")
	awaitRise(t, "further backfills", 5, func() int { return api.Count("locations") })
	Equal(t, "queries of each payment", []int{api.Count("payments/P1"), api.Count("payments/P2"), api.Count("payments/P3")}, []int{0, 2, 1})
}

package load

import (
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/chaos/check"
)

// A plot is a story before it has an order. Its amounts are quarters of the order's total. Each end is written
// out from docs/concepts/order-rules.md, and not worked out by any code.
type plot struct {
	name  string
	beats []beat
	end   check.End
}

// A beat is one thing that the provider tells.
type beat struct {
	step          string
	quarters      int64
	payment, item int  // tell an order's payments, and their refunds, apart
	foreign       bool // in another currency than the order's
	forged        bool // signed with the wrong secret
	act           act  // takes the place of all that, if it is set
}

const whole = 4

var (
	pending    = beat{step: provider.PaymentPending, quarters: whole}
	authorized = beat{step: provider.PaymentAuthorized, quarters: whole}
	succeeded  = beat{step: provider.PaymentSucceeded, quarters: whole}
	failed     = beat{step: provider.PaymentFailed, quarters: whole}
	cancelled  = beat{step: provider.PaymentCancelled, quarters: whole}
	disputed   = beat{step: provider.DisputeOpened, quarters: whole}

	paid     = check.End{Status: "paid", Captured: whole, Paid: true}
	refunded = check.End{Status: "refunded", Captured: whole, Refunded: whole, Paid: true}
)

func pay(payment int, quarters int64) beat {
	return beat{step: provider.PaymentSucceeded, payment: payment, quarters: quarters}
}

func refund(item int, quarters int64) beat {
	return beat{step: provider.RefundSucceeded, item: item, quarters: quarters}
}

// The beats of a webhook's plot arrive in any order.
var webhookPlots = []plot{
	{"paid", []beat{pending, succeeded}, paid},
	{"held, then captured", []beat{pending, authorized, succeeded}, paid},
	{"held", []beat{pending, authorized}, check.End{Status: "authorized"}},
	{"held, then released", []beat{pending, authorized, cancelled}, check.End{Status: "cancelled"}},
	{"declined", []beat{pending, failed}, check.End{Status: "failed"}},
	{"declined, then paid with another card", []beat{pending, failed, pay(1, whole)}, paid},
	{"declined, then forged", []beat{failed, {step: provider.PaymentSucceeded, payment: 1, quarters: whole, forged: true}}, check.End{Status: "failed"}},
	{"paid in halves", []beat{pay(0, 2), pay(1, 2)}, paid},
	{"half refunded", []beat{pending, succeeded, refund(0, 1), refund(1, 1)},
		check.End{Status: "partially_refunded", Captured: whole, Refunded: 2, Paid: true}},
	{"refunded in parts", []beat{pending, succeeded, refund(0, 1), refund(1, 3)}, refunded},
	{"a refund fails", []beat{pending, succeeded, refund(0, whole), refundFails},
		check.End{Status: "paid", Captured: whole, Paid: true, OrHeldAt: "refunded"}},
	{"disputed", []beat{pending, succeeded, disputed}, check.End{Status: "disputed", Captured: whole, Paid: true}},
	{"a dispute is won", []beat{pending, succeeded, disputed, {step: provider.DisputeWon, quarters: whole}}, paid},
	{"a dispute is lost", []beat{pending, succeeded, disputed, {step: provider.DisputeLost, quarters: whole}},
		check.End{Status: "charged_back", Captured: whole, Paid: true}},
	{"paid twice", []beat{succeeded, pay(1, whole)}, check.End{Status: "paid", Captured: 2 * whole, Paid: true, Reviews: []string{"overpaid"}}},
	{"paid short", []beat{pay(0, 3)}, check.End{Status: "pending", Captured: 3, Reviews: []string{"underpaid"}}},
	{"paid in another currency", []beat{{step: provider.PaymentSucceeded, quarters: whole, foreign: true}},
		check.End{Status: "pending", Reviews: []string{"currency_mismatch"}}},
	{"never registered", []beat{pending, succeeded}, check.End{Reviews: []string{"unknown_order"}}},
}

var (
	shopCancels = beat{act: act{cancel: true}}
	refundFails = beat{step: provider.RefundFailed, quarters: whole}
)

func accept(reason string) beat { return beat{act: act{decide: "accept", reason: reason}} }

func dismiss(reason string) beat { return beat{act: act{decide: "dismiss", reason: reason}} }

func published(status string) beat { return beat{act: act{await: status}} }

// Each beat of these waits for the one before it. Their ends depend on that order, which no fault may change.
var steppedPlots = []plot{
	{"cancelled by the shop", []beat{pending, shopCancels}, check.End{Status: "cancelled"}},
	{"cancelled by the shop, then paid", []beat{shopCancels, succeeded},
		check.End{Status: "cancelled", Captured: whole, Reviews: []string{"forbidden_transition to paid"}}},
	{"cancelled by the shop, then paid, and accepted", []beat{shopCancels, succeeded, accept("forbidden_transition")},
		check.End{Status: "paid", Captured: whole, Paid: true, NeedsAcceptance: true}},
	{"cancelled by the shop, then paid, and dismissed", []beat{shopCancels, succeeded, dismiss("forbidden_transition")},
		check.End{Status: "cancelled", Captured: whole}},
	{"paid short, and accepted", []beat{pay(0, 3), accept("underpaid")}, check.End{Status: "paid", Captured: 3, Paid: true, NeedsAcceptance: true}},
	{"paid twice, and dismissed", []beat{succeeded, pay(1, whole), dismiss("overpaid")},
		check.End{Status: "paid", Captured: 2 * whole, Paid: true}},
	{"released, and paid after that was published", []beat{cancelled, published("cancelled"), succeeded},
		check.End{Status: "cancelled", Captured: whole, Reviews: []string{"forbidden_transition to paid"}}},
	{"a refund fails after it was published", []beat{succeeded, refund(0, whole), published("refunded"), refundFails},
		check.End{Status: "refunded", Captured: whole, Paid: true, Reviews: []string{"forbidden_transition to paid"}}},
}

// A synchronous provider waits for each answer, so these keep their order.
var (
	paymePlots = []plot{
		{"created", []beat{pending}, check.End{Status: "pending"}},
		{"performed", []beat{pending, succeeded}, paid},
		{"cancelled", []beat{pending, cancelled}, check.End{Status: "cancelled"}},
		{"refunded", []beat{pending, succeeded, refund(0, whole)}, refunded},
	}
	clickPlots = []plot{
		{"prepared", []beat{pending}, check.End{Status: "pending"}},
		{"completed", []beat{pending, succeeded}, paid},
		{"declined", []beat{pending, failed}, check.End{Status: "failed"}},
	}
)

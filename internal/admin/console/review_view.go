package console

import (
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// A reviewView is a review with the explanations that an operator needs to decide it.
type reviewView struct {
	store.Review
	Order    *order.Order
	Payments []payment.Totals

	Cause, Advice, IfAcceptedText string
}

var advice = map[order.Reason]string{
	order.ForbiddenTransition: "Tillwire does not make this transition automatically, since your services may have acted on the current status. Check the payment with its provider.",
	order.Underpaid:           "The order stays unpaid. If the rest arrives, or the money is refunded, the review closes by itself.",
	order.Overpaid:            "Most often the buyer paid twice. Refund the extra at the provider, and the review closes by itself.",
	order.CurrencyMismatch:    "That money does not count for the order. Refund it at the provider, or have the shop register the order in that currency.",
	order.UnknownOrder:        "If the shop registers the order, the money counts and the review closes by itself. If the id is wrong, attach the money to the right order.",
	order.Conflict:            "The provider's events contradict each other. One may be missing: query the provider from the order's page, or look at its dashboard.",
	order.Stuck:               "Look the payment up at its provider. The review closes by itself once the payment has a final result.",
}

// Attachable reports whether the review's money can be attached to another order.
func (r reviewView) Attachable() bool { return r.Reason == order.UnknownOrder }

func newReviewView(review store.Review, view store.OrderView) reviewView {
	r := reviewView{Review: review, Order: view.Order, Payments: paymentTotals(view), Advice: advice[review.Reason]}
	if effect := review.IfAccepted(); effect != "" {
		r.IfAcceptedText = label(effect) + "."
	}
	// The stored detail has amounts in minor units. While the review is open, its cause can be derived again from the
	// payments, and shown with formatted amounts.
	if open, err := view.Order.OpenReview(review.ID); err == nil {
		r.Cause = capitalize(open.Detail) + "."
		if cause, derived := view.Order.CauseOf(review.ID, view.Payments); derived {
			r.Cause = capitalize(cause.Text(formatMoney)) + "."
		}
		if open.Reason == order.ForbiddenTransition { // it names statuses, which the console writes without underscores
			r.Cause = label(r.Cause)
		}
	}
	return r
}

package console

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// A reviewView is a review with the explanations that an operator needs to decide it.
type reviewView struct {
	store.Review
	Order    *order.Order
	Payments []payment.Totals
	Decision *order.Decision

	Title, Cause, Advice string
}

// Attachable reports whether the review's money can be attached to another order.
func (r reviewView) Attachable() bool { return r.Reason == order.UnknownOrder }

// Amount is the money that the review is about.
func (r reviewView) Amount() string { return amountOf(r.Order, r.Payments).String() }

func newReviewView(review store.Review, view store.OrderView) reviewView {
	r := reviewView{Review: review, Order: view.Order, Payments: paymentTotals(view), Decision: view.Order.DecisionOn(review.ID)}
	kind := review.Group()
	// The stored detail has amounts in minor units. While the review is open, its cause can be derived again from the
	// payments, and shown with formatted amounts.
	if open, err := view.Order.OpenReview(review.ID); err == nil {
		r.Cause = capitalize(open.Detail) + "."
		if cause, derived := view.Order.CauseOf(review.ID, view.Payments); derived {
			r.Cause, kind = describeCause(cause), string(cause.Code)
		}
	}
	r.Title, r.Advice = reviewTitle(kind), reviewKinds[kind].Advice
	return r
}

// reviewViews reads the orders of a list's reviews together.
func (c *Console) reviewViews(ctx context.Context, reviews []store.Review) ([]reviewView, error) {
	ids := make([]string, len(reviews))
	for i, review := range reviews {
		ids[i] = review.OrderID
	}
	orders, err := c.Store.NamedOrders(ctx, ids)
	if err != nil {
		return nil, err
	}
	payments, err := c.Store.PaymentsOfOrders(ctx, orders)
	views := make([]reviewView, len(reviews))
	for i, review := range reviews {
		view := store.OrderView{Order: &order.Order{ID: review.OrderID}, Payments: payments[review.OrderID]}
		if at := slices.IndexFunc(orders, func(o *order.Order) bool { return o.ID == review.OrderID }); at >= 0 {
			view.Order = orders[at]
		}
		views[i] = newReviewView(review, view)
	}
	return views, err
}

package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// Resolve accepts or dismisses one of an order's open reviews. Repeating a decision changes nothing.
func (e *Engine) Resolve(ctx context.Context, orderID, reviewID string, action order.Action, author order.Author) error {
	_, err := e.executeOn(ctx, orderID, func(view *order.View, now time.Time) ([]event.Event, error) {
		o := view.Order(orderID)
		decision, err := o.Resolve(reviewID, action, author, now)
		if earlier := o.DecisionOn(reviewID); errors.Is(err, order.ErrReviewClosed) && earlier != nil && earlier.Action == action {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return []event.Event{event.OfDecision(orderID, decision)}, nil
	})
	return err
}

// Attach makes payments count for a registered order. With move, it also takes them from another. If a review is the
// reason, it must still be open on its own order, so that the payments are as the operator saw them.
func (e *Engine) Attach(ctx context.Context, payments []payment.Key, orderID string, move bool, author order.Author, reviewed *ReviewOf) error {
	scope := order.Scope{Payments: payments, Orders: []string{orderID}}
	if reviewed != nil {
		scope.Orders = append(scope.Orders, reviewed.Order)
	}
	_, err := e.Execute(ctx, scope, func(view *order.View, now time.Time) (events []event.Event, err error) {
		if reviewed != nil {
			if view.Order(orderID).DecisionOn(reviewed.ID) != nil { // a repeat
				return nil, nil
			}
			if _, err := view.Order(reviewed.Order).OpenReview(reviewed.ID); err != nil {
				return nil, err
			}
		}
		for _, key := range slices.DeleteFunc(slices.Clone(payments), func(key payment.Key) bool {
			return view.Payment(key).OrderID == orderID && view.Order(orderID).Exists()
		}) {
			a, err := view.Attach(key, orderID, move, author, now)
			if err != nil {
				return nil, err
			}
			if reviewed != nil {
				a.Decision.Review, a.Decision.Reason = reviewed.ID, order.UnknownOrder
			}
			events = append(events, event.OfAttachment(orderID, a.Decision, a.Report))
			if a.From != "" {
				events = append(events, event.OfDecision(a.From, order.Decision{Author: author, At: now, Action: order.Detach, Payment: a.Decision.Payment}))
			}
		}
		return events, nil
	})
	return err
}

// ReviewOf names a review and its order.
type ReviewOf struct{ ID, Order string }

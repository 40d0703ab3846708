package ops

import (
	"context"
	"errors"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// ErrNotAttachable means that a review has no payments that could be attached to another order.
var ErrNotAttachable = errors.New("the review is not an unknown_order review")

// An OrderIDError says why the id of the order to attach to is malformed. No order has such an id, so it wraps
// [order.ErrNoSuchOrder].
type OrderIDError struct{ error }

func (OrderIDError) Unwrap() error { return order.ErrNoSuchOrder }

// Review reads a review, open or closed, and its order.
func (s Service) Review(ctx context.Context, id string) (store.Review, store.OrderView, error) {
	review, err := s.Store.Review(ctx, id)
	if err != nil {
		return review, store.OrderView{}, err
	}
	view, err := s.Store.Order(ctx, review.OrderID)
	return review, view, err
}

// Resolve accepts or dismisses a review.
func (s Service) Resolve(ctx context.Context, reviewID string, action order.Action, author order.Author) error {
	review, err := s.Store.Review(ctx, reviewID)
	if err != nil {
		return err
	}
	return s.Engine.Resolve(ctx, review.OrderID, review.ID, action, author)
}

// AttachReview attaches all payments of an unknown_order review to a registered order.
func (s Service) AttachReview(ctx context.Context, reviewID, orderID string, author order.Author) error {
	review, view, err := s.Review(ctx, reviewID)
	if err != nil {
		return err
	}
	if review.Reason != order.UnknownOrder {
		return ErrNotAttachable
	}
	var keys []payment.Key
	for _, p := range view.Payments {
		keys = append(keys, p.Key)
	}
	return s.attach(ctx, keys, orderID, false, author, &engine.ReviewOf{ID: review.ID, Order: review.OrderID})
}

// AttachPayment attaches one payment to a registered order. With move, it also takes it from another.
func (s Service) AttachPayment(ctx context.Context, key payment.Key, orderID string, move bool, author order.Author) error {
	if payment.CheckID(key.Source) != nil || payment.CheckID(key.ID) != nil {
		return order.ErrNoSuchPayment
	}
	return s.attach(ctx, []payment.Key{key}, orderID, move, author, nil)
}

func (s Service) attach(ctx context.Context, keys []payment.Key, orderID string, move bool, author order.Author, review *engine.ReviewOf) error {
	if err := payment.CheckOrderID(orderID); err != nil {
		return OrderIDError{err}
	}
	return s.Engine.Attach(ctx, keys, orderID, move, author, review)
}

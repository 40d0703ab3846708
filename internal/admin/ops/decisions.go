package ops

import (
	"context"
	"errors"
	"slices"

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

// DryRun returns a service whose decisions write nothing, and tell what they would do. It is for one goroutine, and each
// of its decisions sees the earlier ones.
func (s Service) DryRun() Service {
	s.Engine = s.Engine.DryRun()
	return s
}

// Review reads a review, open or closed, and its order.
func (s Service) Review(ctx context.Context, id string) (store.Review, store.OrderView, error) {
	review, err := s.Store.Review(ctx, id)
	if err != nil {
		return review, store.OrderView{}, err
	}
	view, err := s.Store.Order(ctx, review.OrderID)
	return review, view, err
}

// A Choice names a review to decide.
type Choice struct {
	Review string
	Seen   string // the stamp of the decision's dry run, or empty to decide on whatever the order is by then
}

// Resolved is what came of one choice. Of a review that is not found it has only the id.
type Resolved struct {
	Review store.Review
	engine.Resolved
}

// ResolveAll accepts or dismisses reviews, and returns a result for each choice. A review that is named twice is decided once.
func (s Service) ResolveAll(ctx context.Context, choices []Choice, action order.Action, author order.Author) ([]Resolved, error) {
	ids := make([]string, len(choices))
	for i, choice := range choices {
		ids[i] = choice.Review
	}
	reviews, err := s.Store.ReviewsByID(ctx, slices.DeleteFunc(ids, func(id string) bool { return !store.IsText(id) }))
	if err != nil {
		return nil, err
	}
	var resolutions []engine.Resolution
	indexOf := map[string]int{}
	for _, choice := range choices {
		review, found := reviews[choice.Review]
		if _, repeated := indexOf[choice.Review]; found && !repeated {
			indexOf[review.ID] = len(resolutions)
			resolutions = append(resolutions, engine.Resolution{Review: engine.ReviewOf{ID: review.ID, Order: review.OrderID}, Seen: choice.Seen})
		}
	}
	resolved, err := s.Engine.Resolve(ctx, resolutions, action, author)
	if err != nil {
		return nil, err
	}
	results := make([]Resolved, len(choices))
	for i, choice := range choices {
		if at, found := indexOf[choice.Review]; found {
			results[i] = Resolved{reviews[choice.Review], resolved[at]}
		} else {
			results[i].Review.ID, results[i].Refusal = choice.Review, store.ErrNoSuchReview
		}
	}
	return results, nil
}

// Resolve accepts or dismisses one review. A refusal is returned as the error.
func (s Service) Resolve(ctx context.Context, choice Choice, action order.Action, author order.Author) (engine.Impact, error) {
	results, err := s.ResolveAll(ctx, []Choice{choice}, action, author)
	if err != nil {
		return engine.Impact{}, err
	}
	return results[0].Impact, results[0].Refusal
}

// AttachReview attaches all payments of an unknown_order review to a registered order.
func (s Service) AttachReview(ctx context.Context, choice Choice, orderID string, author order.Author) (engine.Impact, error) {
	review, view, err := s.Review(ctx, choice.Review)
	if err != nil {
		return engine.Impact{}, err
	}
	if review.Reason != order.UnknownOrder {
		return engine.Impact{}, ErrNotAttachable
	}
	a := engine.Attachment{Order: orderID, Review: &engine.ReviewOf{ID: review.ID, Order: review.OrderID}, Seen: choice.Seen}
	for _, p := range view.Payments {
		a.Payments = append(a.Payments, p.Key)
	}
	return s.Attach(ctx, a, author)
}

// Attach is [engine.Engine.Attach] for ids that a user gave.
func (s Service) Attach(ctx context.Context, a engine.Attachment, author order.Author) (engine.Impact, error) {
	for _, key := range a.Payments {
		if payment.CheckID(key.Source) != nil || payment.CheckID(key.ID) != nil {
			return engine.Impact{}, order.ErrNoSuchPayment
		}
	}
	if err := payment.CheckOrderID(a.Order); err != nil {
		return engine.Impact{}, OrderIDError{err}
	}
	return s.Engine.Attach(ctx, a, author)
}

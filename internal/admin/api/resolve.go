package api

import (
	"context"
	"errors"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type resolveInput struct {
	ReviewPath
	Body admin.Resolution
}

func (a *API) resolveReview(ctx context.Context, in *resolveInput) (*response[admin.ReviewCase], error) {
	if _, err := a.Resolve(ctx, ops.Choice{Review: in.ID}, order.Action(in.Body.Action), author(ctx, in.Body.Remark)); err != nil && !isRepeat(err) {
		return nil, err
	}
	return a.getReview(ctx, &in.ReviewPath)
}

// isRepeat reports whether a decision was refused only because it has been made. A client may repeat a request whose
// answer it missed.
func isRepeat(err error) bool {
	earlier, decided := errors.AsType[order.DecidedError](err)
	return decided && earlier.Repeat
}

type resolveAllInput struct {
	Body admin.Resolutions
}

func (a *API) resolveReviews(ctx context.Context, in *resolveAllInput) (*response[admin.ResolvedReviews], error) {
	action, choices := order.Action(in.Body.Action), views(in.Body.IDs, func(id string) ops.Choice { return ops.Choice{Review: id} })
	results, err := a.ResolveAll(ctx, choices, action, author(ctx, in.Body.Remark))
	if err != nil {
		return nil, err
	}
	return &response[admin.ResolvedReviews]{admin.ResolvedReviews{
		Results: views(results, func(r ops.Resolved) admin.ResolvedReview { return resolvedView(r, action) }),
	}}, nil
}

func resolvedView(r ops.Resolved, action order.Action) admin.ResolvedReview {
	view := admin.ResolvedReview{ID: r.Review.ID, OrderID: r.Review.OrderID, Outcome: action.Past()}
	if r.Refusal == nil {
		return view
	}
	view.Detail = r.Refusal.Error()
	switch earlier, decided := errors.AsType[order.DecidedError](r.Refusal); {
	case decided:
		view.Outcome, view.Decision = "already_decided", new(decisionView(earlier.Decision))
	case errors.Is(r.Refusal, order.ErrReviewClosed):
		view.Outcome = "closed"
	case errors.Is(r.Refusal, order.ErrNothingToAccept):
		view.Outcome = "not_acceptable"
	case errors.Is(r.Refusal, store.ErrNotFound):
		view.Outcome = "not_found"
	default:
		view.Outcome = "failed"
	}
	return view
}

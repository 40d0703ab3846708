package api

import (
	"cmp"
	"context"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type listReviewsInput struct {
	Paging
	OrderID string       `query:"order_id"`
	Reason  order.Reason `query:"reason" enum:"forbidden_transition,underpaid,overpaid,currency_mismatch,unknown_order,conflict,stuck"`
}

func (a *API) listReviews(ctx context.Context, in *listReviewsInput) (*response[admin.List[admin.Review]], error) {
	if err := payment.CheckOrderID(in.OrderID); in.OrderID != "" && err != nil {
		return nil, invalid("query.order_id", err.Error())
	}
	return list(in.Paging,
		func(page store.Page) ([]store.Review, error) {
			return a.Store.OpenReviews(ctx, in.OrderID, in.Reason, page)
		},
		func(r store.Review) (admin.Review, cursor) { return reviewView(r), cursor{r.OpenedAt, r.ID} })
}

// ReviewPath is the path parameter that names a review. It is exported for the router's reflection.
type ReviewPath struct {
	ID string `path:"id"`
}

func (a *API) review(ctx context.Context, id string) (review store.Review, order store.OrderView, err error) {
	if err := requireText("path.id", id); err != nil {
		return review, order, err
	}
	if review, err = a.Store.Review(ctx, id); err != nil {
		return review, order, err
	}
	order, err = a.Store.Order(ctx, review.OrderID)
	return review, order, err
}

func (a *API) getReview(ctx context.Context, in *ReviewPath) (*response[admin.ReviewCase], error) {
	review, order, err := a.review(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	view := admin.ReviewCase{Review: reviewView(review), Payments: paymentViews(order)}
	if review.ClosedAt != nil {
		view.ClosedAt = new(review.ClosedAt.UTC())
	}
	if decision := order.Order.DecisionOn(review.ID); decision != nil {
		view.Decision = new(decisionView(*decision))
	}
	return &response[admin.ReviewCase]{view}, nil
}

type resolveInput struct {
	ReviewPath
	Body admin.Resolution
}

func (a *API) resolveReview(ctx context.Context, in *resolveInput) (*response[admin.ReviewCase], error) {
	review, _, err := a.review(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if err := a.Engine.Resolve(ctx, review.OrderID, review.ID, order.Action(in.Body.Action), author(ctx, in.Body.Remark)); err != nil {
		return nil, err
	}
	return a.getReview(ctx, &in.ReviewPath)
}

type attachReviewInput struct {
	ReviewPath
	Body admin.Attachment
}

func (a *API) attachReview(ctx context.Context, in *attachReviewInput) (*response[admin.Order], error) {
	review, o, err := a.review(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if review.Reason != order.UnknownOrder {
		return nil, invalid("path.id", "is not an unknown_order review")
	}
	payments := views(o.Payments, func(p *payment.Payment) payment.Key { return p.Key })
	return a.attach(ctx, payments, in.Body, &engine.ReviewOf{ID: review.ID, Order: review.OrderID})
}

// author says who made a decision. Only the admin token, which people share, may give another name than its own.
func author(ctx context.Context, remark admin.Remark) order.Author {
	by := callerOf(ctx).Name
	if by == config.AdminTokenName {
		by = cmp.Or(remark.By, by)
	}
	return order.Author{By: by, Note: remark.Note}
}

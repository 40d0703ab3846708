package api

import (
	"cmp"
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/admin/ops"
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
			return a.Store.OpenReviews(ctx, store.ReviewFilter{OrderID: in.OrderID, Reason: in.Reason}, page)
		},
		func(r store.Review) (admin.Review, cursor) { return reviewView(r), cursor{r.OpenedAt, r.ID} })
}

// ReviewPath is the path parameter that names a review. It is exported for the router's reflection.
type ReviewPath struct {
	ID string `path:"id"`
}

// Resolve implements [huma.Resolver].
func (p *ReviewPath) Resolve(huma.Context) []error {
	if !store.IsText(p.ID) {
		return []error{&huma.ErrorDetail{Location: "path.id", Message: notText}}
	}
	return nil
}

func (a *API) getReview(ctx context.Context, in *ReviewPath) (*response[admin.ReviewCase], error) {
	review, o, err := a.Review(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	view := admin.ReviewCase{Review: reviewView(review), Payments: paymentViews(o)}
	if review.ClosedAt != nil {
		view.ClosedAt = new(review.ClosedAt.UTC())
	}
	if decision := o.Order.DecisionOn(review.ID); decision != nil {
		view.Decision = new(decisionView(*decision))
	}
	if review.ClosedAt == nil && view.IfAccepted != "" {
		// The review is worth showing without its dry run, which a catch-up refuses.
		if impact, err := a.DryRun().Resolve(ctx, ops.Choice{Review: in.ID}, order.Accept, order.Author{}); err == nil {
			view.IfAccepted = describeEffect(impact.Effects[0])
		}
	}
	return &response[admin.ReviewCase]{view}, nil
}

func describeEffect(e engine.Effect) string {
	text := "the order becomes " + string(e.Order.Status)
	if e.Order.Status == e.Before.Status {
		text = "the order stays " + string(e.Order.Status)
	}
	if e.Ships() {
		return text + ", and its consumers are told to ship it"
	}
	return text + ", and its consumers are not told to ship it"
}

type attachReviewInput struct {
	ReviewPath
	Body admin.Attachment
}

func (a *API) attachReview(ctx context.Context, in *attachReviewInput) (*response[admin.Order], error) {
	if _, err := a.AttachReview(ctx, ops.Choice{Review: in.ID}, in.Body.OrderID, author(ctx, in.Body.Remark)); err != nil && !isRepeat(err) {
		return nil, err
	}
	return a.getOrder(ctx, &OrderPath{ID: in.Body.OrderID})
}

// author returns who made a decision. Only the admin token, which several people may share, can name someone else.
func author(ctx context.Context, remark admin.Remark) order.Author {
	by := callerOf(ctx).Name
	if by == config.AdminTokenName {
		by = cmp.Or(remark.By, by)
	}
	return order.Author{By: by, Note: remark.Note}
}

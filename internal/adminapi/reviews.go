package adminapi

import (
	"context"

	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type listReviewsInput struct {
	Paging
	OrderID string       `query:"order_id"`
	Reason  rules.Reason `query:"reason" enum:"forbidden_transition,underpaid,overpaid,currency_mismatch,unknown_order,conflict,stuck"`
}

func (a *API) listReviews(ctx context.Context, in *listReviewsInput) (*answer[admin.List[admin.Review]], error) {
	if err := rules.CheckOrderID(in.OrderID); in.OrderID != "" && err != nil {
		return nil, invalid("query.order_id", err.Error())
	}
	return list(in.Paging,
		func(page store.Page) ([]store.Review, error) {
			return a.Store.OpenReviews(ctx, in.OrderID, in.Reason, page)
		},
		func(r store.Review) (admin.Review, cursor) { return reviewView(r), cursor{r.OpenedAt, r.ID} })
}

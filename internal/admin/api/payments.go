package api

import (
	"context"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type findPaymentsInput struct {
	PaymentID string `query:"payment_id" required:"true" doc:"The payment's id, or an alias of it"`
}

func (a *API) findPayments(ctx context.Context, in *findPaymentsInput) (*response[admin.List[admin.FoundPayment]], error) {
	if !store.IsText(in.PaymentID) {
		return nil, invalid("query.payment_id", notText)
	}
	found, err := a.Store.FindPayments(ctx, in.PaymentID)
	return &response[admin.List[admin.FoundPayment]]{admin.List[admin.FoundPayment]{Data: views(found, foundPaymentView)}}, err
}

func (a *API) listUnattached(ctx context.Context, in *Paging) (*response[admin.List[admin.FoundPayment]], error) {
	return list(*in,
		func(page store.Page) ([]store.FoundPayment, error) { return a.Store.PaymentsWithoutOrder(ctx, page) },
		func(p store.FoundPayment) (admin.FoundPayment, cursor) {
			return foundPaymentView(p), cursor{p.CreatedAt, p.Key.Source + " " + p.Key.ID}
		})
}

type attachPaymentInput struct {
	Source string `path:"source"`
	ID     string `path:"id"`
	Body   admin.Attachment
}

func (a *API) attachPayment(ctx context.Context, in *attachPaymentInput) (*response[admin.Order], error) {
	attachment := engine.Attachment{Payments: []payment.Key{{Source: in.Source, ID: in.ID}}, Order: in.Body.OrderID, Move: in.Body.Move}
	if _, err := a.Attach(ctx, attachment, author(ctx, in.Body.Remark)); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, &OrderPath{ID: in.Body.OrderID})
}

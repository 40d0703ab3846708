package api

import (
	"context"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type findPaymentsInput struct {
	PaymentID string `query:"payment_id" required:"true" doc:"The payment's id, or another by which events know it"`
}

func (a *API) findPayments(ctx context.Context, in *findPaymentsInput) (*response[admin.List[admin.FoundPayment]], error) {
	if err := requireText("query.payment_id", in.PaymentID); err != nil {
		return nil, err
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
	if payment.CheckID(in.Source) != nil || payment.CheckID(in.ID) != nil {
		return nil, order.ErrNoSuchPayment
	}
	return a.attach(ctx, []payment.Key{{Source: in.Source, ID: in.ID}}, in.Body, nil)
}

func (a *API) attach(ctx context.Context, payments []payment.Key, to admin.Attachment, reviewed *engine.ReviewOf) (*response[admin.Order], error) {
	if err := payment.CheckOrderID(to.OrderID); err != nil {
		return nil, invalid("body.order_id", err.Error())
	}
	if err := a.Engine.Attach(ctx, payments, to.OrderID, author(ctx, to.Remark), reviewed); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, &OrderPath{ID: to.OrderID})
}

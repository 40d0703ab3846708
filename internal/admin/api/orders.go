package api

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

// OrderPath is the path parameter that names an order. It is exported for the router's reflection.
type OrderPath struct {
	ID string `path:"id" doc:"1 to 200 bytes of UTF-8 without control characters, percent-encoded"`
}

// Resolve implements [huma.Resolver].
func (p *OrderPath) Resolve(huma.Context) []error {
	if err := payment.CheckOrderID(p.ID); err != nil {
		return []error{&huma.ErrorDetail{Location: "path.id", Message: err.Error()}}
	}
	return nil
}

type refundability struct {
	Refundable bool `json:"refundable"`
}

type setRefundableInput struct {
	OrderPath
	Body refundability
}

func (a *API) setRefundable(ctx context.Context, in *setRefundableInput) (*response[admin.Order], error) {
	if err := a.Engine.SetRefundable(ctx, in.ID, in.Body.Refundable); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, &in.OrderPath)
}

type amendInput struct {
	OrderPath
	Body admin.Amendment
}

func (a *API) amendOrder(ctx context.Context, in *amendInput) (*response[admin.Order], error) {
	if _, err := a.Engine.Amend(ctx, in.ID, in.Body.Amount, author(ctx, in.Body.Remark), ""); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, &in.OrderPath)
}

func (a *API) cancelOrder(ctx context.Context, in *OrderPath) (*response[admin.Order], error) {
	if err := a.Engine.Cancel(ctx, in.ID); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, in)
}

func (a *API) getOrder(ctx context.Context, in *OrderPath) (*response[admin.Order], error) {
	view, err := a.Store.Order(ctx, in.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && !view.Order.Exists() {
		return nil, order.ErrNoSuchOrder
	}
	if err != nil {
		return nil, err
	}
	return &response[admin.Order]{orderView(view)}, nil
}

type listOrdersInput struct {
	Paging
	Status   order.Status `query:"status" enum:"pending,authorized,failed,cancelled,paid,partially_refunded,refunded,disputed,charged_back"`
	Currency string       `query:"currency" pattern:"^[A-Za-z]{3}$" patternDescription:"a three-letter code" doc:"An ISO 4217 code, in any letter case"`
	Since    time.Time    `query:"since" doc:"Only orders that were created at this time or later"`
	Until    time.Time    `query:"until" doc:"Only orders that were created before this time"`
}

func (a *API) listOrders(ctx context.Context, in *listOrdersInput) (*response[admin.List[admin.OrderSummary]], error) {
	filter := store.OrderFilter{Currency: strings.ToUpper(in.Currency), Created: store.Span{Since: in.Since, Until: in.Until}}
	if in.Status != "" {
		filter.Statuses = []order.Status{in.Status}
	}
	var payments map[string][]*payment.Payment
	return list(in.Paging,
		func(page store.Page) ([]*order.Order, error) {
			orders, err := a.Store.Orders(ctx, filter, page)
			if err == nil {
				payments, err = a.Store.PaymentsOfOrders(ctx, orders)
			}
			return orders, err
		},
		func(o *order.Order) (admin.OrderSummary, cursor) {
			return summaryView(o, o.Bill(payments[o.ID])), cursor{o.CreatedAt, o.ID}
		})
}

type orderIDs struct {
	IDs []string `json:"ids" maxItems:"1000"`
}

type lookUpOrdersInput struct {
	Body orderIDs
}

func (a *API) lookUpOrders(ctx context.Context, in *lookUpOrdersInput) (*response[admin.List[admin.OrderSummary]], error) {
	orders, err := a.Store.OrdersByID(ctx, slices.DeleteFunc(in.Body.IDs, func(id string) bool { return payment.CheckOrderID(id) != nil }))
	if err != nil {
		return nil, err
	}
	payments, err := a.Store.PaymentsOfOrders(ctx, orders)
	found := views(orders, func(o *order.Order) admin.OrderSummary { return summaryView(o, o.Bill(payments[o.ID])) })
	return &response[admin.List[admin.OrderSummary]]{admin.List[admin.OrderSummary]{Data: found}}, err
}

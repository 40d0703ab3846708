package adminapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/money"
	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

// The detail travels in each local event of its order, which must fit a record.
const maxDetailBytes = 32 << 10

// OrderPath is the path parameter that names an order. It is exported for the router's reflection.
type OrderPath struct {
	ID string `path:"id" doc:"1 to 200 bytes of UTF-8 without control characters, percent-encoded"`
}

// Resolve implements [huma.Resolver].
func (p *OrderPath) Resolve(huma.Context) []error {
	if err := rules.CheckOrderID(p.ID); err != nil {
		return []error{&huma.ErrorDetail{Location: "path.id", Message: err.Error()}}
	}
	return nil
}

type registerInput struct {
	OrderPath
	Body admin.Registration
}

type registerOutput struct {
	Status int
	Body   admin.Order
}

func (a *API) registerOrder(ctx context.Context, in *registerInput) (*registerOutput, error) {
	currency, _ := money.Code(in.Body.Currency)
	if !money.Known(currency) {
		return nil, invalid("body.currency", "is not an ISO 4217 code, such as USD")
	}
	if in.Body.Endpoint != "" && a.Endpoints[in.Body.Endpoint] == nil {
		return nil, invalid("body.endpoint", "is not an endpoint in the config")
	}
	detail, err := storedDetail(in.Body.Detail)
	if err != nil {
		return nil, err
	}
	first, err := a.Ledger.Register(ctx, in.ID,
		rules.Registration{Amount: in.Body.Amount, Currency: currency, Endpoint: in.Body.Endpoint, Detail: detail})
	if err != nil {
		return nil, err
	}
	order, err := a.getOrder(ctx, &in.OrderPath)
	if err != nil {
		return nil, err
	}
	if first {
		return &registerOutput{http.StatusCreated, order.Body}, nil
	}
	return &registerOutput{http.StatusOK, order.Body}, nil
}

// storedDetail writes a detail as it will be read back, so that a repeated registration is equal.
func storedDetail(given json.RawMessage) (json.RawMessage, error) {
	detail, err := json.Marshal(given)
	switch {
	case string(detail) == "null":
		return nil, nil
	case err != nil || detail[0] != '{' || !utf8.Valid(detail):
		return nil, invalid("body.detail", "is not a JSON object")
	case len(detail) > maxDetailBytes:
		return nil, invalid("body.detail", fmt.Sprintf("is longer than %d bytes", maxDetailBytes))
	}
	return detail, nil
}

type setRefundableInput struct {
	OrderPath
	Body admin.Refundability
}

func (a *API) setRefundable(ctx context.Context, in *setRefundableInput) (*answer[admin.Order], error) {
	if err := a.Ledger.SetRefundable(ctx, in.ID, in.Body.Refundable); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, &in.OrderPath)
}

func (a *API) cancelOrder(ctx context.Context, in *OrderPath) (*answer[admin.Order], error) {
	if err := a.Ledger.Cancel(ctx, in.ID); err != nil {
		return nil, err
	}
	return a.getOrder(ctx, in)
}

func (a *API) getOrder(ctx context.Context, in *OrderPath) (*answer[admin.Order], error) {
	view, err := a.Store.Order(ctx, in.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && !view.Order.Exists() {
		return nil, rules.ErrNoSuchOrder
	}
	if err != nil {
		return nil, err
	}
	return &answer[admin.Order]{orderView(view)}, nil
}

type listOrdersInput struct {
	Paging
	Status rules.Status `query:"status" enum:"pending,authorized,failed,cancelled,paid,partially_refunded,refunded,disputed,charged_back"`
}

func (a *API) listOrders(ctx context.Context, in *listOrdersInput) (*answer[admin.List[admin.OrderSummary]], error) {
	statuses := rules.Statuses
	if in.Status != "" {
		statuses = []rules.Status{in.Status}
	}
	return list(in.Paging,
		func(page store.Page) ([]*rules.Order, error) { return a.Store.Orders(ctx, statuses, page) },
		func(o *rules.Order) (admin.OrderSummary, cursor) { return summaryView(o), cursor{o.CreatedAt, o.ID} })
}

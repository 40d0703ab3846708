package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// An OrderSummary is an order as lists show it.
type OrderSummary struct {
	ID        string             `json:"id"`
	Status    orderstatus.Status `json:"status" enum:"pending,authorized,failed,cancelled,paid,partially_refunded,refunded,disputed,charged_back"`
	Amount    *int64             `json:"amount" doc:"The total; null for an order that was made from its first payment"`
	Currency  string             `json:"currency"`
	Captured  int64              `json:"captured"`
	Refunded  int64              `json:"refunded"`
	Version   int64              `json:"version"`
	CreatedAt time.Time          `json:"created_at"`
}

// An Order is an order with all that explains its status.
type Order struct {
	OrderSummary
	Endpoint   string          `json:"endpoint,omitempty"`
	Refundable bool            `json:"refundable" doc:"If the shop has set it to false, Payme's refunds are refused"`
	Detail     json.RawMessage `json:"detail,omitempty" doc:"As it was registered"`
	Payments   []Payment       `json:"payments"`
	History    []Change        `json:"history" doc:"Oldest first"`
	Reviews    []Review        `json:"reviews" doc:"The open ones"`
	Decisions  []Decision      `json:"decisions" doc:"What operators have decided, oldest first"`
}

// A Change is one row of an order's history. Each was published as an order-status event.
type Change struct {
	Version int64              `json:"version"`
	Type    string             `json:"type"`
	From    orderstatus.Status `json:"from"`
	To      orderstatus.Status `json:"to"`
	At      time.Time          `json:"at"`
}

// OrderFilter filters a list of orders. An empty field matches all.
type OrderFilter struct {
	Status string
}

// Order returns one order. While it is unregistered the error is a [*Problem] of status 404.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodGet, orderPath(id), noBody)
}

// Orders lists orders.
func (c *Client) Orders(ctx context.Context, filter OrderFilter, page Page) (List[OrderSummary], error) {
	return call[List[OrderSummary]](ctx, c, http.MethodGet, "/v1/orders"+page.query("status", filter.Status), noBody)
}

// CancelOrder cancels an unpaid order, permanently.
func (c *Client) CancelOrder(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, orderPath(id)+"/cancel", noBody)
}

// SetRefundable sets whether a synchronous provider, such as Payme, may refund an order.
func (c *Client) SetRefundable(ctx context.Context, id string, refundable bool) (Order, error) {
	type request struct {
		Refundable bool `json:"refundable"`
	}
	return call[Order](ctx, c, http.MethodPut, orderPath(id)+"/refundable", &request{refundable})
}

func orderPath(id string) string { return "/v1/orders/" + url.PathEscape(id) }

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
	ID          string             `json:"id"`
	Status      orderstatus.Status `json:"status" enum:"pending,authorized,failed,cancelled,paid,partially_refunded,refunded,disputed,charged_back"`
	Amount      *int64             `json:"amount" doc:"The total; null for an order that was made from its first payment"`
	Currency    string             `json:"currency"`
	Captured    int64              `json:"captured"`
	Refunded    int64              `json:"refunded"`
	Version     int64              `json:"version"`
	CreatedAt   time.Time          `json:"created_at"`
	Due         *int64             `json:"due" doc:"The total with its adjustments; null if the order has no total"`
	Outstanding int64              `json:"outstanding" doc:"What is neither paid nor authorized of that"`
	Lost        int64              `json:"lost" doc:"To disputes"`
	UpdatedAt   time.Time          `json:"updated_at" doc:"The time of its latest change, or else of its creation"`
}

// An Adjustment is a change of an order's price that its provider made.
type Adjustment struct {
	Kind   string `json:"kind" enum:"discount,tax,shipping,tip,fee"`
	Amount int64  `json:"amount" doc:"Below 0 for a discount"`
}

// An Amendment asks for a new total.
type Amendment struct {
	Amount int64 `json:"amount" minimum:"0" maximum:"9007199254740991"`
	Remark
}

// An Amended is one change of an order's total.
type Amended struct {
	From int64     `json:"from"`
	To   int64     `json:"to"`
	By   string    `json:"by"`
	Note string    `json:"note,omitempty"`
	At   time.Time `json:"at"`
}

// An Order is an order with all that explains its status.
type Order struct {
	OrderSummary
	Endpoint        string          `json:"endpoint,omitempty"`
	Refundable      bool            `json:"refundable" doc:"If the shop has set it to false, Payme's refunds are refused"`
	Detail          json.RawMessage `json:"detail,omitempty" doc:"As it was registered"`
	Payments        []Payment       `json:"payments"`
	History         []Change        `json:"history" doc:"Oldest first"`
	Reviews         []Review        `json:"reviews" doc:"The open ones"`
	Decisions       []Decision      `json:"decisions" doc:"What operators have decided, oldest first"`
	Adjustments     []Adjustment    `json:"adjustments"`
	Amendments      []Amended       `json:"amendments" doc:"Oldest first"`
	PartialPayments bool            `json:"partial_payments"`
	Historical      bool            `json:"historical" doc:"It is another system's to ship: it was registered as shipped, imported as paid, or paid before the cut-over"`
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
	Status   string
	Currency string
	// Since and Until bound the time of creation. An order from exactly Until is left out.
	Since, Until time.Time
}

// Order returns one order. While it is unregistered the error is a [*Problem] of status 404.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodGet, orderPath(id), noBody)
}

// Orders lists orders.
func (c *Client) Orders(ctx context.Context, filter OrderFilter, page Page) (List[OrderSummary], error) {
	query := page.query("status", filter.Status, "currency", filter.Currency, "since", timeFilter(filter.Since), "until", timeFilter(filter.Until))
	return call[List[OrderSummary]](ctx, c, http.MethodGet, "/v1/orders"+query, noBody)
}

// LookUpOrders returns those of up to 1,000 orders that are registered, in no particular order.
func (c *Client) LookUpOrders(ctx context.Context, ids []string) ([]OrderSummary, error) {
	type request struct {
		IDs []string `json:"ids"`
	}
	found, err := call[List[OrderSummary]](ctx, c, http.MethodPost, "/v1/orders/lookup", &request{append([]string{}, ids...)})
	return found.Data, err
}

// CancelOrder cancels an unpaid order, permanently.
func (c *Client) CancelOrder(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, orderPath(id)+"/cancel", noBody)
}

// AmendOrder changes an order's total, also once it is paid.
func (c *Client) AmendOrder(ctx context.Context, id string, amendment Amendment) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, orderPath(id)+"/amend", &amendment)
}

// SetRefundable sets whether a synchronous provider, such as Payme, may refund an order.
func (c *Client) SetRefundable(ctx context.Context, id string, refundable bool) (Order, error) {
	type request struct {
		Refundable bool `json:"refundable"`
	}
	return call[Order](ctx, c, http.MethodPut, orderPath(id)+"/refundable", &request{refundable})
}

func orderPath(id string) string { return "/v1/orders/" + url.PathEscape(id) }

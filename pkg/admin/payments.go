package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// A Payment is one attempt to pay an order.
type Payment struct {
	Source      string          `json:"source"`
	ID          string          `json:"id"`
	Status      string          `json:"status" enum:"pending,failed,authorized,cancelled,succeeded"`
	Currency    string          `json:"currency" doc:"Empty while no event has named one"`
	Approved    int64           `json:"approved" doc:"The approved amount, or the requested one if nothing was approved"`
	Captured    int64           `json:"captured"`
	Refunded    int64           `json:"refunded"`
	Refunds     []Item          `json:"refunds" doc:"Those that were reported individually, and not only as a running total"`
	Disputes    []Item          `json:"disputes"`
	Transaction json.RawMessage `json:"transaction,omitempty" doc:"The provider transaction, for Payme and Click"`
}

// A FoundPayment is a payment seen apart from its order.
type FoundPayment struct {
	Payment
	OrderID   string    `json:"order_id,omitempty" doc:"The order that it counts for, registered or not"`
	CreatedAt time.Time `json:"created_at"`
}

// An Item is one refund or dispute.
type Item struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// FindPayments returns the payments with an id or alias: one at most for each source.
func (c *Client) FindPayments(ctx context.Context, id string) (List[FoundPayment], error) {
	return call[List[FoundPayment]](ctx, c, http.MethodGet, "/v1/payments"+Page{}.query("payment_id", id), noBody)
}

// UnattachedPayments lists the payments that name no order.
func (c *Client) UnattachedPayments(ctx context.Context, page Page) (List[FoundPayment], error) {
	return call[List[FoundPayment]](ctx, c, http.MethodGet, "/v1/payments/unattached"+page.query(), noBody)
}

// AttachPayment counts a payment for a registered order, and returns that order. Taking it from another needs [Attachment.Move].
func (c *Client) AttachPayment(ctx context.Context, source, id string, to Attachment) (Order, error) {
	return call[Order](ctx, c, http.MethodPost, paymentPath(source, id)+"/attach", &to)
}

func paymentPath(source, id string) string {
	return "/v1/payments/" + url.PathEscape(source) + "/" + url.PathEscape(id)
}

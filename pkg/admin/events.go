package admin

import (
	"context"
	"net/http"
	"time"
)

// An Event is something that Tillwire learned about an order.
type Event struct {
	Source     string    `json:"source"`
	EventID    string    `json:"event_id"`
	Type       string    `json:"type"`
	Endpoint   string    `json:"endpoint,omitempty"`
	PaymentID  string    `json:"payment_id,omitempty"`
	ReceivedAt time.Time `json:"received_at"`
	Outcome    string    `json:"outcome" enum:"applied,stale,held" doc:"stale: it added nothing. held: its order is not registered yet"`
	OrderID    string    `json:"order_id,omitempty"`
	Decision   *Decision `json:"decision,omitempty" doc:"Of an operator's event"`
	Partition  *int32    `json:"partition,omitempty" doc:"Its record's partition in the raw topic"`
	Offset     *int64    `json:"offset,omitempty"`
}

// Events lists an order's events, each once.
func (c *Client) Events(ctx context.Context, orderID string, page Page) (List[Event], error) {
	return call[List[Event]](ctx, c, http.MethodGet, orderPath(orderID)+"/events"+page.query(), noBody)
}

// FindEvents returns the events that have an id: one at most for each source.
func (c *Client) FindEvents(ctx context.Context, id string) (List[Event], error) {
	return call[List[Event]](ctx, c, http.MethodGet, "/v1/events"+Page{}.query("event_id", id), noBody)
}

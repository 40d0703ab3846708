package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// A Delivery is an event that waits for a destination. One that was delivered is not kept.
type Delivery struct {
	Destination   string     `json:"destination"`
	OrderID       string     `json:"order_id"`
	EventID       string     `json:"event_id"`
	WebhookID     string     `json:"webhook_id" doc:"The header webhook-id of its requests"`
	Type          string     `json:"type"`
	Ship          bool       `json:"ship" doc:"It is the event that says to ship its order"`
	PublishedAt   time.Time  `json:"published_at"`
	Attempts      int        `json:"attempts"`
	LastAttemptAt *time.Time `json:"last_attempt_at,omitempty"`
	LastStatus    int        `json:"last_status,omitempty" doc:"The HTTP status of the last attempt; absent if there was no answer"`
	LastAnswer    string     `json:"last_answer,omitempty" doc:"The start of the receiver's text, or why there was no answer"`
	NextAttemptAt *time.Time `json:"next_attempt_at,omitempty" doc:"The earliest time of the next attempt; absent while it waits behind another event of its order"`
}

// A Destination is a receiver of deliveries, with how far behind it is.
type Destination struct {
	Name     string           `json:"name"`
	State    string           `json:"state" enum:"up,failing,down,paused,stopped" doc:"It is paused once its last request has ended, and stopped while no processor delivers to it"`
	Paused   bool             `json:"paused" doc:"An operator has paused it"`
	Waiting  int64            `json:"waiting" doc:"Events that wait in the database, which the deliveries list"`
	Backlog  int64            `json:"backlog" doc:"Records of the status topic that are not yet delivered, left out or waiting"`
	OldestAt time.Time        `json:"oldest_at,omitzero" doc:"When its oldest undelivered event was published; absent if there is none"`
	Gap      string           `json:"gap,omitempty" doc:"How the status topic lost events that it may not have got. It stays until it is acknowledged"`
	GapAt    time.Time        `json:"gap_at,omitzero"`
	Actions  []DeliveryAction `json:"actions" doc:"The last 10 acts of operators, newest first"`
}

// A DeliveryAction is the record of what an operator did to a destination.
type DeliveryAction struct {
	At      time.Time `json:"at"`
	Action  string    `json:"action" enum:"retry,skip,pause,resume,acknowledge"`
	OrderID string    `json:"order_id,omitempty"`
	EventID string    `json:"event_id,omitempty"`
	By      string    `json:"by"`
	Note    string    `json:"note,omitempty"`
}

// A DeliveryFilter chooses among the waiting events. Its zero value matches all.
type DeliveryFilter struct{ Destination, OrderID string }

// A Retry asks for the next attempt of failed deliveries now.
type Retry struct {
	OrderID string `json:"order_id,omitempty" doc:"Only this order's"`
	Remark
}

// A Skip gives one waiting event up.
type Skip struct {
	OrderID string `json:"order_id" minLength:"1"`
	EventID string `json:"event_id" minLength:"1"`
	Remark
}

// A DeliveryChange is the outcome of an operator's action on a destination.
type DeliveryChange struct {
	Destination string `json:"destination"`
	Events      int64  `json:"events" doc:"The waiting events that a retry brought forward, or that a skip gave up"`
}

// Deliveries lists the events that wait for a destination.
func (c *Client) Deliveries(ctx context.Context, filter DeliveryFilter, page Page) (List[Delivery], error) {
	return call[List[Delivery]](ctx, c, http.MethodGet, "/v1/deliveries"+page.query("destination", filter.Destination, "order_id", filter.OrderID), noBody)
}

// Destinations lists all destinations, by name.
func (c *Client) Destinations(ctx context.Context) (List[Destination], error) {
	return call[List[Destination]](ctx, c, http.MethodGet, "/v1/destinations", noBody)
}

// RetryDeliveries ends the waits of a destination's failed deliveries.
func (c *Client) RetryDeliveries(ctx context.Context, destination string, retry Retry) (DeliveryChange, error) {
	return actOnDestination(ctx, c, destination, "retry", retry)
}

// SkipDelivery gives a waiting event up, so that its order's later ones can go. A repeat is a [*Problem] of status 404.
func (c *Client) SkipDelivery(ctx context.Context, destination string, skip Skip) (DeliveryChange, error) {
	return actOnDestination(ctx, c, destination, "skip", skip)
}

// PauseDestination stops the requests to a destination, within about a second. Its events wait.
func (c *Client) PauseDestination(ctx context.Context, destination string, remark Remark) (DeliveryChange, error) {
	return actOnDestination(ctx, c, destination, "pause", remark)
}

// ResumeDestination ends a pause.
func (c *Client) ResumeDestination(ctx context.Context, destination string, remark Remark) (DeliveryChange, error) {
	return actOnDestination(ctx, c, destination, "resume", remark)
}

// AcknowledgeGap clears a destination's [Destination.Gap], and so ends its alert.
func (c *Client) AcknowledgeGap(ctx context.Context, destination string, remark Remark) (DeliveryChange, error) {
	return actOnDestination(ctx, c, destination, "acknowledge", remark)
}

func actOnDestination[Body Retry | Skip | Remark](ctx context.Context, c *Client, destination, action string, body Body) (DeliveryChange, error) {
	return call[DeliveryChange](ctx, c, http.MethodPost, "/v1/destinations/"+url.PathEscape(destination)+"/"+action, &body)
}

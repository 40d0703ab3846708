// Package orderstatus reads the events of Tillwire's orders.status topic.
//
// Events arrive at least once, and after an incident not always in order. A [Consumer] applies the two
// rules that make this safe: for state, keep the event with the highest sequence; for side effects, act
// once per id.
package orderstatus

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Status is an order's state.
type Status string

// The statuses of an order.
const (
	Pending           Status = "pending"
	Authorized        Status = "authorized"
	Failed            Status = "failed"
	Cancelled         Status = "cancelled"
	Paid              Status = "paid"
	PartiallyRefunded Status = "partially_refunded"
	Refunded          Status = "refunded"
	Disputed          Status = "disputed"
	ChargedBack       Status = "charged_back"
)

// The types of event that are not simply "order." and the status entered.
const (
	// TypePaid is issued once per order, when it first becomes paid.
	TypePaid = "order.paid"
	// TypeRestored is a return to paid or partially refunded, such as a dispute won.
	TypeRestored = "order.restored"
	// TypeUpdated is a change of an amount, or a republication of the order's state.
	TypeUpdated = "order.updated"
)

// An Event is a CloudEvents 1.0 event in structured JSON mode.
type Event struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            Data      `json:"data"`
}

// Data is the order after the change. Amounts are ISO 4217 minor units.
type Data struct {
	OrderID        string `json:"order_id"`
	Status         Status `json:"status"`
	PreviousStatus Status `json:"previous_status"`
	// Amount is the order's total. It is nil for an order that was made from its first payment.
	Amount   *int64 `json:"amount"`
	Currency string `json:"currency"`
	Captured int64  `json:"captured"`
	Refunded int64  `json:"refunded"`
	// Version counts the order's changes. It can fall after a database restore; Sequence never does.
	Version  int64 `json:"version"`
	Sequence int64 `json:"sequence"`
	// FinalStatus is the order's status at the end of the transaction that made this event.
	FinalStatus Status `json:"final_status"`
	// Due is Amount with the provider's adjustments, such as a discount or tax. It is nil if Amount is, and in the
	// events of the first release.
	Due  *int64 `json:"due"`
	Lost int64  `json:"lost"` // to disputes
	// Ship says to ship the order. One event of an order has it, and that event may be repeated.
	Ship bool `json:"ship"`
	// Cause is nil if no event is behind the change, as when an order is republished.
	Cause *Cause `json:"cause"`
}

// A Cause names an event that Tillwire received or made, as the admin API lists it.
type Cause struct {
	Source  string `json:"source"`
	EventID string `json:"event_id"`
}

// Parse reads a record's value. Fields that a later Tillwire adds are ignored.
func Parse(value []byte) (Event, error) {
	var read struct {
		Event
		Time shortTime `json:"time"`
	}
	if err := json.Unmarshal(value, &read); err != nil {
		return Event{}, fmt.Errorf("parse order-status event: %w", err)
	}
	event := read.Event
	event.Time = time.Time(read.Time)
	if event.ID == "" || event.Type == "" || event.Data.OrderID == "" || event.Data.Sequence <= 0 {
		return Event{}, errors.New("parse order-status event: it lacks id, type, data.order_id or data.sequence")
	}
	return event, nil
}

// A shortTime refuses a long text before the library does, whose error would quote it at many times its size.
type shortTime time.Time

func (t *shortTime) UnmarshalJSON(text []byte) error {
	if len(text) > 100 {
		return errors.New("time is not in RFC 3339 form")
	}
	return (*time.Time)(t).UnmarshalJSON(text)
}

// Shippable reports whether the order has become paid, and no refund or dispute was known when it did. It was the
// first release's rule for shipping, and misses an order whose small refund is learned with its payment: use [Data.Ship].
func (e Event) Shippable() bool { return e.Type == TypePaid && e.Data.FinalStatus == Paid }

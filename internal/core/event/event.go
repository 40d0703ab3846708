// Package event defines the unit that is applied exactly once, whether a provider sent it or Tillwire
// decided it.
package event

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/order"
)

// Key is what events are deduplicated by.
type Key struct {
	Source string `json:"source"`
	ID     string `json:"id"`
}

// Compare orders keys. Every writer inserts dedup records in this order.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Source, other.Source), cmp.Compare(k.ID, other.ID))
}

// A Position is a record's place in the raw topic.
type Position struct {
	Partition int32
	Offset    int64
}

// An Event says something about a payment, an order, or both. Its JSON is the body of a local record on
// the raw topic, and so a stored format.
type Event struct {
	Key
	Type       string    `json:"type"`
	Endpoint   string    `json:"endpoint,omitempty"`
	ReceivedAt time.Time `json:"received_at"`

	Report   *order.Report   `json:"report,omitempty"` // about a payment of Source
	Order    string          `json:"order,omitempty"`  // the order that the fields below are about
	Terms    *order.Terms    `json:"terms,omitempty"`
	Decision *order.Decision `json:"decision,omitempty"`

	// Transaction is what the provider was told of the report's payment.
	Transaction *Transaction `json:"transaction,omitempty"`

	// Lookup asks the reconciler to read something from the endpoint's API. It is queued with the dedup record.
	Lookup *Lookup `json:"-"`

	// Local is set on an event that Tillwire decided, also when its copy is read back.
	Local bool `json:"-"`
	// Position is nil until the event has been read from the topic.
	Position *Position `json:"-"`
}

// A Lookup names an object at a provider, in its adapter's own terms.
type Lookup struct{ Kind, ID string }

// The types of the local events that state an order's terms.
const (
	OrderRegistered = "shop.registered"
	OrderCancelled  = "shop.cancelled"
	OrderFinal      = "shop.made_final"
	OrderRefundable = "shop.made_refundable"
)

// OfTerms returns the local event that states an order's terms.
func OfTerms(eventType, orderID string, terms *order.Terms) Event {
	id := orderID + "@" + strconv.FormatInt(terms.Revision, 10)
	return Event{Key: Key{config.LocalSource, id}, Type: eventType, Order: orderID, Terms: terms}
}

var decisionTypes = map[order.Action]string{
	order.Accept: "operator.accepted", order.Dismiss: "operator.dismissed", order.Attach: "operator.attached",
}

// OfDecision returns the local event that holds an operator's decision, with its report if it attaches a payment.
func OfDecision(orderID string, decision order.Decision, report *order.Report) Event {
	source := config.LocalSource
	if decision.Payment != nil {
		source = decision.Payment.Source
	}
	return Event{Key: Key{source, DecisionID(decision)}, Type: decisionTypes[decision.Action], Order: orderID, Decision: &decision, Report: report}
}

// DecisionID returns the id of a decision's event.
func DecisionID(decision order.Decision) string {
	return decision.Subject() + "@" + strconv.FormatInt(decision.At.UnixMicro(), 10)
}

// Subject is the id of the payment that the event is about, or else of the object or the order.
func (e *Event) Subject() string {
	switch {
	case e.Report != nil:
		return e.Report.Payment
	case e.Lookup != nil:
		return e.Lookup.ID
	default:
		return e.Order
	}
}

// Outcome is what became of an event.
type Outcome string

// The outcomes.
const (
	Applied   Outcome = "applied"
	Held      Outcome = "held"  // kept until its payment has a registered order
	Stale     Outcome = "stale" // it added nothing
	Duplicate Outcome = "duplicate"
)

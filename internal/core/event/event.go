// Package event defines the unit that is applied exactly once, whether a provider sent it or Tillwire made it.
package event

import (
	"cmp"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// LocalSource is the source of the local events that are about no payment.
const LocalSource = "tillwire"

// Key is what events are deduplicated by.
type Key struct{ Source, ID string }

// Compare orders keys. Every writer inserts dedup records in this order.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Source, other.Source), cmp.Compare(k.ID, other.ID))
}

// A Position is a record's place in the raw topic.
type Position struct {
	Partition int32
	Offset    int64
}

// Kind says which of an event's payloads are set. Its values are stored in events.kind.
type Kind string

// The kinds.
const (
	KindReport     Kind = "report"     // Report, from a webhook or from a provider's API
	KindLookup     Kind = "lookup"     // Lookup, from a webhook that only names an object
	KindTerms      Kind = "terms"      // Order and Terms, from the shop
	KindDecision   Kind = "decision"   // Order and Decision, from an operator
	KindAttachment Kind = "attachment" // as a decision, with the Report that assigns the payment
	KindCall       Kind = "call"       // Order, Terms, Report and ProviderTxn, from a synchronous call
	KindImport     Kind = "import"     // Order, Terms and Report, from an import
)

// An Event says something about a payment, an order, or both. Make one with a constructor, such as [OfReport].
type Event struct {
	Key
	Kind       Kind
	Type       string
	Endpoint   string
	ReceivedAt time.Time
	Local      bool      // Tillwire made it; also set when its copy is read back
	Position   *Position // nil until the event has been read from the topic
	Trace      string    // the traceparent for the status events that it causes; not stored with it

	Report      *payment.Report // about a payment of Source
	Lookup      *Lookup
	Order       string
	Terms       *order.Terms
	Decision    *order.Decision
	ProviderTxn *ProviderTxn

	Displaced []payment.Fact // the facts that its report overwrote; set when it is merged
}

// A Lookup names an object that the reconciler is to read from a provider's API, in its adapter's own terms.
type Lookup struct{ Kind, ID string }

// OfReport returns an event that reports on a payment.
func OfReport(key Key, eventType, endpoint string, report payment.Report) Event {
	return Event{Key: key, Kind: KindReport, Type: eventType, Endpoint: endpoint, Report: &report}
}

// OfLookup returns an event that queues a lookup.
func OfLookup(key Key, eventType, endpoint string, lookup Lookup) Event {
	return Event{Key: key, Kind: KindLookup, Type: eventType, Endpoint: endpoint, Lookup: &lookup}
}

// The types of the events that hold an order's terms.
const (
	OrderRegistered    = "shop.registered"
	OrderAmended       = "shop.amended"
	OrderCancelled     = "shop.cancelled"
	OrderNonRefundable = "shop.made_final"
	OrderRefundable    = "shop.made_refundable"
)

// OfTerms returns the event that holds an order's terms.
func OfTerms(eventType, orderID string, terms *order.Terms) Event {
	return Event{Key: Key{LocalSource, revisionID(orderID, terms.Revision)}, Kind: KindTerms, Type: eventType, Order: orderID, Terms: terms}
}

var decisionTypes = map[order.Action]string{
	order.Accept: "operator.accepted", order.Dismiss: "operator.dismissed", order.Attach: "operator.attached",
	order.Detach: "operator.detached",
}

// OfDecision returns the event that holds an operator's decision on a review.
func OfDecision(orderID string, decision order.Decision) Event {
	return Event{Key: Key{LocalSource, DecisionID(decision)}, Kind: KindDecision, Type: decisionTypes[decision.Action], Order: orderID, Decision: &decision}
}

// OfAttachment returns the event that attaches a payment to an order.
func OfAttachment(orderID string, decision order.Decision, report payment.Report) Event {
	e := OfDecision(orderID, decision)
	e.Kind, e.Source, e.Report = KindAttachment, decision.Payment.Source, &report
	return e
}

// OfCall returns the event for one revision of a provider's transaction. It holds the order's terms too, since
// their own copy may still be in the outbox when the database is lost.
func OfCall(source, eventType, endpoint string, report payment.Report, txn ProviderTxn, terms order.Terms) Event {
	e := OfReport(Key{source, revisionID(report.Payment, txn.Revision)}, eventType, endpoint, report)
	e.Kind, e.Order, e.Terms, e.ProviderTxn = KindCall, txn.Order, &terms, &txn
	e.ReceivedAt = time.UnixMicro(txn.Revision).UTC()
	return e
}

// PaymentImported is the type of an import's reports.
const PaymentImported = "shop.imported"

// OfImport returns the events of what an import adds to an order. The terms go with the first report, which saves an
// event for most orders.
func OfImport(orderID string, change order.ImportChange) (events []Event) {
	for _, r := range change.Reports {
		events = append(events, OfReport(Key{r.Source, revisionID(r.Report.Payment, r.Report.Facts[0].Version)}, PaymentImported, "", r.Report))
	}
	switch {
	case change.Terms == nil:
	case events == nil:
		events = []Event{OfTerms(OrderRegistered, orderID, change.Terms)}
	default:
		events[0].Kind, events[0].Order, events[0].Terms = KindImport, orderID, change.Terms
	}
	return events
}

// DecisionID returns the id of a decision's event.
func DecisionID(decision order.Decision) string {
	return revisionID(decision.Subject(), decision.At.UnixMicro())
}

func revisionID(subject string, revision int64) string {
	return subject + "@" + strconv.FormatInt(revision, 10)
}

// Subject is the id of the order, object or payment that the event is about.
func (e *Event) Subject() string {
	switch e.Kind {
	case KindTerms, KindDecision:
		return e.Order
	case KindLookup:
		return e.Lookup.ID
	default:
		return e.Report.Payment
	}
}

// AddTo adds to a scope all that the event can change.
func (e *Event) AddTo(scope *order.Scope) {
	if e.Report != nil {
		scope.AddReport(e.Source, *e.Report)
	}
	if e.Order != "" {
		scope.Orders = append(scope.Orders, e.Order)
	}
}

// MergeInto adds what the event says to a working set, and reports whether that was news.
func (e *Event) MergeInto(set *order.WorkingSet) bool {
	switch e.Kind {
	case KindReport:
		e.Displaced = set.Payment(e.Report.Key(e.Source)).Facts.Displaced(e.Report.Facts)
		return set.Merge(e.Source, *e.Report)
	case KindTerms:
		return set.SetTerms(e.Order, *e.Terms)
	case KindDecision:
		return set.AddDecision(e.Order, *e.Decision)
	case KindAttachment:
		decided := set.AddDecision(e.Order, *e.Decision)
		return set.Merge(e.Source, *e.Report) || decided
	case KindCall, KindImport:
		set.SetTerms(e.Order, *e.Terms)
		set.Merge(e.Source, *e.Report)
	}
	return true // a lookup and a call each store something of their own, and an import is made only if it is news
}

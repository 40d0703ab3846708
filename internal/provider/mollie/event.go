package mollie

import (
	"cmp"
	"regexp"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// The API's collections, which are also the kinds of lookup.
const (
	payments    = "payments"
	captures    = "captures"
	refunds     = "refunds"
	chargebacks = "chargebacks"
)

// resources names the collection of the entity that each type of event is about.
var resources = map[string]string{
	"payment.pending": payments, "payment.authorized": payments, "payment.paid": payments,
	"payment.failed": payments, "payment.canceled": payments, "payment.expired": payments,
	"capture.succeeded": captures, "capture.failed": captures,
	"refund.queued": refunds, "refund.pending": refunds, "refund.processing": refunds,
	"refund.refunded": refunds, "refund.failed": refunds, "refund.canceled": refunds,
	"chargeback.received": chargebacks, "chargeback.reversed": chargebacks,
}

var paymentInLink = regexp.MustCompile(`/payments/(tr_\w+)/`)

// linkedPayment returns the payment in the link to a refund, a capture or a chargeback.
func linkedPayment(envelope jsonfield.Object) string {
	if link := paymentInLink.FindStringSubmatch(envelope.Object("_links").Object("entity").Text("href")); link != nil {
		return link[1]
	}
	return ""
}

// Key keeps the events whose lookups merge in one partition, so that a catch-up knows which of them was the last.
func (a *adapter) Key(body []byte) string {
	envelope := jsonfield.Peek(body, "@this")
	entity := envelope.Object("_embedded").Object("entity")
	if id := entity.Text("paymentId"); id != "" { // a refund's metadata is its own
		return id
	}
	orderID, _ := a.orderID(entity)
	return cmp.Or(orderID, linkedPayment(envelope), envelope.Text("entityId"))
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	envelope, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	envelope.Require("type")
	ev := provider.Event{ID: envelope.Text("id"), Type: envelope.Text("type")}
	switch ev.Ignored = a.types.Ignores(ev.Type); {
	case ev.Ignored != "":
	case envelope.Object("_embedded").Has("entity"):
		ev.Report, ev.Ignored = a.report(resources[ev.Type], envelope.Object("_embedded").Object("entity"), envelope.Time("createdAt"))
	case a.settings.API == nil:
		ev.Ignored = provider.ThinEvent
	default:
		ev.Lookup, ev.Ignored = lookupOf(envelope, resources[ev.Type])
	}
	return []provider.Event{ev}, envelope.Err()
}

// lookupOf names the entity of an event that has no snapshot. It prefers the payment, so that lookups merge.
func lookupOf(envelope jsonfield.Object, collection string) (*event.Lookup, provider.Ignored) {
	if id := linkedPayment(envelope); id != "" {
		return &event.Lookup{Kind: payments, ID: id}, ""
	}
	if collection == captures { // one can be read only through its payment, whose own event follows the last capture
		return nil, provider.NoPayment
	}
	return &event.Lookup{Kind: collection, ID: envelope.Text("entityId")}, ""
}

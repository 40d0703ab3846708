package stripe

import (
	"strings"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// A thin event has the type of its snapshot twin after this prefix.
const thinPrefix = "v1."

func isThin(envelope jsonfield.Object) bool { return envelope.Text("object") == "v2.core.event" }

// accountOf returns the account that a thin event is about. Its context is the path to it, such as acct_platform/acct_connected.
func accountOf(envelope jsonfield.Object) string {
	path := envelope.Text("context")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// lookupOf names the object of a thin event. The event's URL is not followed, since the key would go with it.
func lookupOf(envelope jsonfield.Object, eventType string) *event.Lookup {
	lookup := &event.Lookup{ID: envelope.Object("related_object").Text("id")}
	switch {
	case strings.Contains(eventType, "invoice_payment."):
		lookup.Kind = invoicePayments
	case strings.Contains(eventType, "invoice."):
		lookup.Kind = invoices
	case strings.Contains(eventType, "dispute."):
		lookup.Kind = disputes
	case strings.Contains(eventType, "refund."):
		lookup.Kind = refunds
	case strings.Contains(eventType, "session."):
		lookup.Kind = sessions
	case strings.Contains(eventType, "charge."):
		lookup.Kind = charges
	default:
		lookup.Kind = intents
	}
	return lookup
}

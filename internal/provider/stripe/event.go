package stripe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

func (a *adapter) Key(body []byte) string {
	// Most events name their order, and this finds it without reading the other fields.
	if orderID := gjson.GetBytes(body, a.orderPath).Str; orderID != "" {
		if kind := gjson.GetBytes(body, "data.object.object").Str; kind == "payment_intent" || kind == "charge" || kind == "checkout.session" {
			return orderID
		}
	}
	object := jsonfield.Peek(body, "data.object")
	return cmp.Or(a.orderOf(object).id, paymentID(object))
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	envelope, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	envelope.Require("type")
	ev := provider.Event{ID: envelope.Text("id"), Type: envelope.Text("type")}
	ev.Ignored = a.ignores(envelope, ev.Type)
	switch {
	case ev.Ignored != "":
	case isThin(envelope):
		ev.Lookup = lookupOf(envelope, ev.Type)
	default:
		envelope.Require("created")
		ev.Report, ev.Ignored = a.report(snapshot{
			Object:     envelope.Object("data").Object("object"),
			eventType:  ev.Type,
			apiVersion: envelope.Text("api_version"),
			at:         envelope.UnixTime("created"),
		})
	}
	return []provider.Event{ev}, envelope.Err()
}

func (a *adapter) ignores(envelope jsonfield.Object, eventType string) provider.Ignored {
	account := envelope.Text("account")
	if isThin(envelope) {
		account, eventType = accountOf(envelope), strings.TrimPrefix(eventType, thinPrefix)
	}
	switch {
	case envelope.Has("livemode") && envelope.Bool("livemode") != a.live:
		return provider.OtherMode
	case account != "" && !slices.Contains(a.settings.Accounts, account):
		return provider.OtherAccount
	case isThin(envelope) && a.settings.API == nil:
		return provider.ThinEvent
	default:
		return a.types.Ignores(eventType)
	}
}

// report reads a snapshot by what its object is. The event's type does not tell: charge.refund.updated
// holds a Refund.
func (a *adapter) report(s snapshot) (payment.Report, provider.Ignored) {
	order := a.orderOf(s.Object)
	if order.id != "" && !a.hasRequiredMetadata(s.Object) {
		return payment.Report{}, provider.OtherMetadata
	}

	var facts []payment.Fact
	switch s.Text("object") {
	case "payment_intent":
		facts = s.intent()
	case "charge":
		facts = s.charge()
	case "checkout.session":
		if s.Text("mode") == "setup" {
			return payment.Report{}, provider.NoPayment
		}
		facts = s.session()
	case "invoice":
		if s.Text("status") == "draft" {
			return payment.Report{}, provider.NoPayment
		}
		facts = s.invoice()
	case "invoice_payment":
		facts = s.invoicePayment()
	case "refund":
		facts = s.refund()
	case "dispute":
		facts = s.dispute()
	default:
		s.Fail("object", "is not one that this type of event holds")
	}

	paymentID := paymentID(s.Object)
	switch {
	case len(facts) == 0:
		return payment.Report{}, provider.UnknownStatus
	case paymentID == "": // a refund of a customer's cash balance
		return payment.Report{}, provider.NoPayment
	}
	facts = slices.Concat(facts, s.successTime(facts[0]), aliases(s.Object, paymentID))
	report := payment.Report{Payment: paymentID, Facts: append(facts, s.orderFacts(order, facts[0])...)}
	if s.Text("object") == "checkout.session" {
		report = report.WithReferences(s.Lenient().Text("id"))
	}
	return report, ""
}

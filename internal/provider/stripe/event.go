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
	if orderID := gjson.GetBytes(body, a.orderPath).Str; orderID != "" && namesOrder(gjson.GetBytes(body, "data.object.object").Str) {
		return orderID
	}
	object := jsonfield.Peek(body, "data.object")
	return cmp.Or(a.orderID(object), paymentID(object))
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
		account, eventType = envelope.Text("context"), strings.TrimPrefix(eventType, thinPrefix)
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
	orderID := a.orderID(s.Object)
	if orderID != "" && !a.hasRequiredMetadata(s.Object) {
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
	if charge := chargeID(s.Object); charge != "" && charge != paymentID {
		facts = append(facts, payment.Alias(charge))
	} else if charge != "" && s.Text("object") == "charge" {
		facts = append(facts, payment.MayBeAlias(charge))
	}
	if orderID != "" {
		facts = append(facts, payment.OrderRef(orderID))
	}
	return payment.Report{Payment: paymentID, Facts: facts}, ""
}

func (a *adapter) hasRequiredMetadata(object jsonfield.Object) bool {
	for key, want := range a.settings.RequireMetadata {
		if object.Object("metadata").ID(key) != want {
			return false
		}
	}
	return true
}

// orderID returns the order that an object names. The metadata of a Refund or Dispute is its own, not the
// payment's, so those name none.
func (a *adapter) orderID(object jsonfield.Object) string {
	if !namesOrder(object.Text("object")) {
		return ""
	}
	orderID := object.Object("metadata").ID(a.settings.OrderIDKey)
	if a.settings.NoClientReference {
		return orderID
	}
	return cmp.Or(orderID, object.Text("client_reference_id"))
}

func namesOrder(kind string) bool {
	return kind == "payment_intent" || kind == "charge" || kind == "checkout.session"
}

func paymentID(object jsonfield.Object) string {
	if intent := object.Link("payment_intent"); intent != "" {
		return intent
	}
	if kind := object.Text("object"); kind == "refund" || kind == "dispute" {
		return object.Link("charge")
	}
	object.Require("id")
	return object.Text("id")
}

func chargeID(object jsonfield.Object) string {
	switch object.Text("object") {
	case "charge":
		return object.Text("id")
	case "payment_intent":
		if charges := object.Object("charges").Objects("data", jsonfield.MaxItems); len(charges) > 0 { // before 2022-11-15
			return charges[0].Text("id")
		}
		return object.Link("latest_charge")
	default:
		return object.Link("charge")
	}
}

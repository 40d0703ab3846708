package square

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// entities names the snapshot that each type of event holds.
var entities = map[string]string{
	"payment.created": "payment", "payment.updated": "payment",
	"refund.created": "refund", "refund.updated": "refund",
	"dispute.created": "dispute", "dispute.state.updated": "dispute", "dispute.state.changed": "dispute",
}

// typeOrderLookup is the type of the event that has a payment's order read from the API.
const typeOrderLookup = "payment.order_lookup"

func (a *adapter) Key(body []byte) string {
	object := jsonfield.Peek(body, "data.object")
	p := object.Object("payment")
	return cmp.Or(a.orderID(p), p.Text("id"), object.Object("refund").Text("payment_id"), disputedPayment(object.Object("dispute")))
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	envelope, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	envelope.Require("type")
	ev := provider.Event{ID: envelope.Text("event_id"), Type: envelope.Text("type")}
	if ev.Ignored = a.types.Ignores(ev.Type); ev.Ignored == "" && !isListed(a.settings.Accounts, envelope.Text("merchant_id")) {
		ev.Ignored = provider.OtherAccount
	}
	if ev.Ignored != "" {
		return []provider.Event{ev}, envelope.Err()
	}

	name := entities[ev.Type]
	snapshot := envelope.Object("data").Object("object").Object(name)
	ev.Report, ev.Ignored = a.report(name, snapshot)
	events := []provider.Event{ev}
	if ev.Ignored == "" && name == "payment" && a.settings.API != nil && a.needsOrder(snapshot) {
		// A payment has several events in each status, and they share this id.
		id := ev.Report.Payment + ":" + snapshot.Text("status")
		events = append(events, provider.Event{ID: id, Type: typeOrderLookup, Lookup: &event.Lookup{Kind: "payments", ID: ev.Report.Payment}})
	}
	return events, envelope.Err()
}

// isListed reports whether a setting lets an id pass. An empty list lets all pass, and so does an event that has no such id.
func isListed(list []string, id string) bool {
	return len(list) == 0 || id == "" || slices.Contains(list, id)
}

package adyen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// Key gives the first item's.
func (a *adapter) Key(body []byte) string {
	n, err := parse(body)
	if err != nil {
		return ""
	}
	first := n.items[0]
	if first.code == orderClosed { // it is about several payments
		return cmp.Or(first.order, first.reference)
	}
	var more unsigned
	if a.settings.OrderIDKey != nil { // so the request has passed Basic auth
		more = first.unsigned(true)
	}
	return cmp.Or(a.orderID(first, more), first.payment())
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	n, err := parse(message.Body)
	if err != nil {
		return nil, err
	}
	// The mode is not signed, but all that it can do is have this copy ignored, and a genuine copy still counts.
	live, stated := n.mode()
	events := make([]provider.Event, 0, len(n.items))
	for _, item := range n.items {
		item.fields.Require("eventCode")
		more := item.unsigned(message.BasicAuthOK)
		// Adyen has no event id. It calls two items the same by code and reference, but a refusal can be
		// followed by a success under both.
		ev := provider.Event{ID: strings.Join([]string{item.account, item.code, item.reference, item.success}, ":"), Type: item.code}
		ev.ID += item.occurrence(more) // also if it is ignored: a replay withdraws by id
		switch {
		case stated && live != a.live:
			ev.Ignored = provider.OtherMode
		case len(a.settings.Accounts) > 0 && !slices.Contains(a.settings.Accounts, item.account):
			ev.Ignored = provider.OtherAccount
		default:
			ev.Ignored = a.types.Ignores(item.code)
		}
		events = append(events, a.eventsOf(ev, item, more)...)
	}
	return events, n.envelope.Err()
}

// eventsOf completes an item's event. An abandoned order has one for each of its parts.
func (a *adapter) eventsOf(ev provider.Event, i item, more unsigned) (events []provider.Event) {
	for _, p := range i.abandonedParts(more) {
		one := ev
		one.ID += ":" + p.number
		if one.Ignored == "" {
			one.Report = p.report(i, more)
		}
		events = append(events, one)
	}
	if events != nil {
		return events
	}
	if ev.Ignored == "" {
		ev.Report, ev.Ignored = a.report(i, more)
	}
	return []provider.Event{ev}
}

func (a *adapter) report(i item, more unsigned) (payment.Report, provider.Ignored) {
	if i.reference == "" {
		i.fields.Fail("pspReference", "is missing")
	}
	var facts []payment.Fact
	switch _, disputed := disputeCodes[i.code]; {
	case i.success != "true" && i.success != "false":
		i.fields.Fail("success", `is neither "true" nor "false"`)
	case i.code == orderOpened, i.code == orderClosed: // the parts have items of their own
	case i.success == "false" && i.code != authorisation:
		return payment.Report{}, provider.RefusedRequest
	case disputed:
		facts = i.dispute(more)
	default:
		facts = a.paymentFacts(i, more)
	}
	if len(facts) == 0 {
		return payment.Report{}, provider.NoPayment
	}
	return payment.Report{Payment: i.payment(), Facts: append(facts, a.orderFacts(i, more)...)}, ""
}

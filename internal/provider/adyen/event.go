package adyen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// unsigned holds the fields that the signature leaves out. It is empty unless the request had Basic auth:
// whoever has seen an item can send it again with any of them changed.
type unsigned struct {
	at                     int64
	method, reason, action string
}

// Key gives the first item's. On a capture or refund, merchantReference may be that request's own reference.
func (*adapter) Key(body []byte) string {
	n, err := parse(body)
	if err != nil {
		return ""
	}
	return cmp.Or(n.items[0].orderRef(), n.items[0].payment())
}

// orderRef returns the order that an item names.
func (i item) orderRef() string {
	if i.code == authorisation || i.code == offerClosed {
		return i.order
	}
	return ""
}

// payment returns the id by which the item knows its payment. Some dispute outcomes give only their dispute's.
func (i item) payment() string {
	if i.code == authorisation || i.code == offerClosed {
		return i.reference
	}
	return cmp.Or(i.original, i.reference)
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	n, err := parse(message.Body)
	if err != nil {
		return nil, err
	}
	// The mode is not signed, but all that it can do is have this copy ignored, and a genuine copy still counts.
	live, stated := n.mode()
	events := make([]provider.Event, len(n.items))
	for at, item := range n.items {
		item.fields.Require("eventCode")
		var more unsigned
		if message.BasicAuthOK {
			more = item.unsigned()
		}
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
		if ev.Ignored == "" {
			a.read(&ev, item, more)
		}
		events[at] = ev
	}
	return events, n.envelope.Err()
}

func (a *adapter) read(ev *provider.Event, i item, more unsigned) {
	if i.reference == "" {
		i.fields.Fail("pspReference", "is missing")
	}
	var facts []payment.Fact
	switch _, disputed := disputeCodes[i.code]; {
	case i.success != "true" && i.success != "false":
		i.fields.Fail("success", `is neither "true" nor "false"`)
	case i.success == "false" && i.code != authorisation:
		ev.Ignored = provider.RefusedRequest
		return
	case disputed:
		facts = i.dispute()
	default:
		facts = a.paymentFacts(i, more)
	}
	if len(facts) == 0 {
		ev.Ignored = provider.NoPayment
		return
	}
	if orderID := i.orderRef(); orderID != "" {
		facts = append(facts, payment.OrderRef(orderID))
	}
	ev.Report = payment.Report{Payment: i.payment(), Facts: facts}
}

// unsigned reads from a copy of the item, whose complaints are dropped: a field that only refines the signed
// ones is not worth a quarantine.
func (i item) unsigned() unsigned {
	fields := jsonfield.Peek(i.fields.Raw(), "@this")
	return unsigned{
		at:     fields.Time("eventDate"),
		method: fields.Text("paymentMethod"),
		reason: fields.Text("reason"),
		action: fields.Object("additionalData").Text("modification.action"),
	}
}

package razorpay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// A subject is the entity that an event is about, and the status in which the event finds it.
type subject struct{ entity, status string }

var subjects = map[string]subject{
	"payment.authorized":              {"payment", "authorized"},
	"payment.captured":                {"payment", "captured"},
	"payment.failed":                  {"payment", "failed"},
	"order.paid":                      {"payment", "captured"},
	"payment_link.paid":               {"payment", "captured"},
	"payment_link.partially_paid":     {"payment", "captured"},
	"invoice.paid":                    {"payment", "captured"},
	"invoice.partially_paid":          {"payment", "captured"},
	"subscription.charged":            {"payment", "captured"},
	"refund.created":                  {"refund", "pending"},
	"refund.processed":                {"refund", "processed"},
	"refund.failed":                   {"refund", "failed"},
	"payment.dispute.created":         {"dispute", "open"},
	"payment.dispute.action_required": {"dispute", "open"},
	"payment.dispute.under_review":    {"dispute", "under_review"},
	"payment.dispute.won":             {"dispute", "won"},
	"payment.dispute.lost":            {"dispute", "lost"},
	"payment.dispute.closed":          {"dispute", "closed"},
}

func entity(payload jsonfield.Object, name string) jsonfield.Object {
	return payload.Object(name).Object("entity")
}

func saleIn(payload jsonfield.Object) sale {
	return sale{
		payment: entity(payload, "payment"), order: entity(payload, "order"), link: entity(payload, "payment_link"),
		invoice: entity(payload, "invoice"), subscription: entity(payload, "subscription"),
	}
}

func (a *adapter) Key(body []byte) string {
	s := saleIn(jsonfield.Peek(body, "payload"))
	orderID, _ := a.orderID(s)
	return cmp.Or(orderID, s.payment.Text("id"))
}

func (a *adapter) Read(message provider.Message) ([]provider.Event, error) {
	envelope, err := jsonfield.Parse(message.Body)
	if err != nil {
		return nil, err
	}
	envelope.Require("event")
	ev := provider.Event{Type: envelope.Text("event")}
	ev.Ignored = a.types.Ignores(ev.Type)
	if ev.Ignored == provider.UnknownType {
		return []provider.Event{ev}, envelope.Err()
	}

	payload, about := envelope.Object("payload"), subjects[ev.Type]
	own := entity(payload, about.entity)
	// Razorpay's id for the event is in a header that is not signed, and a captured body passes under any.
	ev.ID = ev.Type + ":" + own.Text("id")
	sentAt := cmp.Or(envelope.UnixTime("created_at"), payload.UnixTime("created_at"))
	if about.entity == "dispute" { // its events recur
		ev.ID += fmt.Sprintf(":%s:%d", own.Text("phase"), sentAt/1e6)
	}
	if account := envelope.Text("account_id"); account != "" && len(a.settings.Accounts) > 0 && !slices.Contains(a.settings.Accounts, account) {
		ev.Ignored = provider.OtherAccount
	}
	if ev.Ignored == "" && strings.HasPrefix(ev.Type, "invoice.") && !payload.Has("payment") { // Razorpay took no money for it
		ev.Ignored = provider.NoPayment
	}
	if ev.Ignored == "" {
		own.Require("id")
		ev.Report, ev.Ignored = a.readPayload(payload, about, sentAt)
	}
	if ev.Ignored == "" && captured(entity(payload, "payment")) {
		ev.Report.Facts = append(ev.Report.Facts, successTime(entity(payload, "payment"), about, sentAt))
	}
	return []provider.Event{ev}, envelope.Err()
}

// successTime says when a payment was captured. Its entity has only the time of its creation.
func successTime(p jsonfield.Object, about subject, sentAt int64) payment.Fact {
	if about == (subject{"payment", "captured"}) && sentAt != 0 {
		return payment.SucceededAt(sentAt)
	}
	return payment.ChargeSucceeded(p.UnixTime("created_at"), sentAt)
}

func (a *adapter) readPayload(payload jsonfield.Object, about subject, at int64) (payment.Report, provider.Ignored) {
	s, own := saleIn(payload), entity(payload, about.entity)
	report, ignored := a.report(s)
	if ignored != "" || about.entity == "payment" {
		return report, ignored
	}
	if of := own.Text("payment_id"); of != "" && of != report.Payment {
		own.Fail("payment_id", "is not the id of the event's payment")
	}
	switch {
	case about.entity == "dispute":
		report.Facts = append(report.Facts, dispute(own, about.status, at))
	case captured(s.payment):
		report.Facts = append(report.Facts, refund(own, about.status))
	case about.status != "failed": // this is how a hold is released, and the snapshot may be from just before
		report.Facts[0].Stage = payment.StageCancelled
	}
	return report, ""
}

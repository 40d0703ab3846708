package razorpay

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// eventsByStatus holds the event that would have reported an entity in a status, and under "" in any other.
var eventsByStatus = map[string]map[string]string{
	"dispute": {"": "payment.dispute.created", "won": "payment.dispute.won", "lost": "payment.dispute.lost", "closed": "payment.dispute.closed"},
	"refund":  {"": "refund.created", "processed": "refund.processed", "failed": "refund.failed"},
	"payment": {"authorized": "payment.authorized", "captured": "payment.captured", "failed": "payment.failed"},
}

// eventsKept is a bound of Tillwire's own: Razorpay names none.
const eventsKept = 365 * 24 * time.Hour

// ListEvents makes up the events of the entities that were made in a window, since Razorpay lists no events. Their
// ids follow from their content, so those of payments and refunds are the ones that the webhooks have.
func (a api) ListEvents(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Message, error] {
	window := url.Values{"from": {strconv.FormatInt(from.Unix(), 10)}, "to": {strconv.FormatInt(until.Unix(), 10)}}
	return func(yield func([]provider.Message, error) bool) {
		// Payments come last, so that an order is not shipped just before its refund is found.
		for _, read := range []func() ([]provider.Message, error){
			func() ([]provider.Message, error) {
				disputes, err := a.disputes(ctx, from.Unix(), until.Unix())
				if err != nil {
					return nil, err
				}
				return a.eventsOf(ctx, "dispute", disputes)
			},
			func() ([]provider.Message, error) {
				refunds, err := a.list(ctx, "refunds", window)
				if err != nil {
					return nil, err
				}
				return a.eventsOf(ctx, "refund", refunds)
			},
			func() ([]provider.Message, error) { return a.paymentEvents(ctx, window) },
		} {
			messages, err := read()
			if !yield(messages, err) || err != nil {
				return
			}
		}
	}
}

// eventsOf makes up the events of refunds or of disputes.
func (a api) eventsOf(ctx context.Context, name string, entities []jsonfield.Object) (messages []provider.Message, _ error) {
	for _, own := range entities {
		eventType := cmp.Or(eventsByStatus[name][own.Text("status")], eventsByStatus[name][""])
		if a.types.Ignores(eventType) != "" {
			continue
		}
		p, known, err := a.entity(ctx, "payments", own.Text("payment_id"))
		if err != nil {
			return nil, err
		}
		if known {
			messages = append(messages, provider.Message{Body: eventBody(eventType, own.Count("created_at"), provider.JSON{"payment": p.Raw(), name: own.Raw()})})
		}
	}
	return messages, nil
}

// paymentEvents makes up the events of the payments in a window. It lists the window's orders too, which saves
// reading most of them singly.
func (a api) paymentEvents(ctx context.Context, window url.Values) (messages []provider.Message, _ error) {
	payments, err := a.list(ctx, "payments", window)
	if err != nil {
		return nil, err
	}
	orders := map[string]jsonfield.Object{}
	if slices.ContainsFunc(payments, func(p jsonfield.Object) bool { return p.Has("order_id") && captured(p) }) {
		listed, err := a.list(ctx, "orders", window)
		if err != nil {
			return nil, err
		}
		for _, o := range listed {
			orders[o.Text("id")] = o
		}
	}
	add := func(eventType string, s sale) {
		if a.types.Ignores(eventType) == "" { // undated, since the API does not say when a payment was captured
			messages = append(messages, provider.Message{Body: eventBody(eventType, 0, s.entities())})
		}
	}
	for _, p := range payments {
		alone := saleOf(p, absent)
		if p.Text("status") == "captured" {
			s := alone
			if o, listed := orders[p.Text("order_id")]; listed {
				s.order = o
			}
			if err := a.complete(ctx, &s); err != nil {
				return nil, err
			}
			if a.saysMore(s, alone) { // first, so that a renewal never counts for the first order
				add(s.eventType(), s)
			}
		}
		add(eventsByStatus["payment"][p.Text("status")], alone)
	}
	return messages, nil
}

func (a api) saysMore(s, alone sale) bool {
	whole, _ := a.report(s)
	part, _ := a.report(alone)
	return !slices.Equal(whole.Facts, part.Facts)
}

// eventType returns the type of the event that has all of a captured sale's entities.
func (s sale) eventType() string {
	switch {
	case s.subscription.Has("id"):
		return "subscription.charged"
	case s.invoice.Text("status") == "partially_paid":
		return "invoice.partially_paid"
	case s.invoice.Has("id"):
		return "invoice.paid"
	default:
		return "order.paid"
	}
}

// entities returns those of the sale that the API gives, by their names in a payload.
func (s sale) entities() provider.JSON {
	entities := provider.JSON{}
	for name, entity := range map[string]jsonfield.Object{"payment": s.payment, "order": s.order, "invoice": s.invoice, "subscription": s.subscription} {
		if raw := entity.Raw(); len(raw) > 0 {
			entities[name] = raw
		}
	}
	return entities
}

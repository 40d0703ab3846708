package razorpay

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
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
		for _, name := range []string{"dispute", "refund", "payment"} {
			messages, err := a.eventsOf(ctx, name, window)
			if !yield(messages, err) || err != nil {
				return
			}
		}
	}
}

func (a api) eventsOf(ctx context.Context, name string, window url.Values) (messages []provider.Message, err error) {
	entities, err := a.list(ctx, name+"s", window)
	for _, own := range entities {
		eventType := cmp.Or(eventsByStatus[name][own.Text("status")], eventsByStatus[name][""])
		if a.types.Ignores(eventType) != "" {
			continue
		}
		p, known := own, true
		if name != "payment" {
			if p, known, err = a.payment(ctx, own.Text("payment_id")); err != nil {
				return nil, err
			}
		}
		if known {
			messages = append(messages, provider.Message{Body: eventBody(eventType, own.Count("created_at"), p.Raw(), own.Raw())})
		}
	}
	return messages, err
}

package check

import (
	"slices"
	"testing"
)

func deliveryOf(event Change) Delivery {
	return Delivery{WebhookID: "msg_" + event.ID, ID: event.ID, Sequence: event.Sequence, Ship: event.Ship}
}

// deliverAll has the receiver take the topic's events as they are.
func (r *run) deliverAll() {
	r.Delivered = map[string][]Delivery{}
	for order, events := range r.Published {
		for _, event := range events {
			r.Delivered[order] = append(r.Delivered[order], deliveryOf(event))
		}
	}
}

func TestWhatTheReceiverTookGetsItsAnomalies(t *testing.T) {
	first, second := deliveryOf(paidChange), Delivery{WebhookID: "msg_A:later", ID: "A:later", Sequence: 20}
	under := func(d Delivery, webhookID string) Delivery {
		d.WebhookID = webhookID
		return d
	}
	for _, c := range []struct {
		name  string
		taken []Delivery
		topic func([]Change)
		want  []Kind
	}{
		{"both in order", []Delivery{first, second}, nil, nil},
		{"a late repeat", []Delivery{first, first, second, first}, nil, nil},
		{"one missing", []Delivery{second}, nil, []Kind{Undelivered}},
		{"one that went with its topic", []Delivery{second}, func(events []Change) { events[0].Destroyed = true }, nil},
		{"the later one first", []Delivery{second, first, second}, nil, []Kind{Reordered}},
		{"in the order of a topic that is out of sequence", []Delivery{second, first}, slices.Reverse[[]Change], nil},
		{"one without its ship", []Delivery{{first.WebhookID, first.ID, first.Sequence, false}, second}, nil, []Kind{Invented, Undelivered}},
		{"a repeat under a new id", []Delivery{first, under(first, "msg_2"), second}, nil, []Kind{WrongWebhookID}},
		{"two events under one id", []Delivery{first, under(second, first.WebhookID)}, nil, []Kind{WrongWebhookID}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := soundRun().move("order.updated", paid)
			r.Delivered = map[string][]Delivery{"A": c.taken}
			if c.topic != nil {
				c.topic(r.Published["A"])
			}
			r.expect(t, c.want)
		})
	}
}

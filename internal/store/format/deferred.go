package format

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A webhookEvent is one event of a deferred record. It has a report or a lookup.
type webhookEvent struct {
	key
	Type       string    `json:"type"`
	Endpoint   string    `json:"endpoint"`
	ReceivedAt time.Time `json:"received_at"`
	Report     *report   `json:"report,omitempty"`
	Lookup     lookup    `json:"lookup,omitzero"`
}

type lookup struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// EncodeWebhookEvents returns the JSON of the events that a webhook gave.
func EncodeWebhookEvents(events []event.Event) ([]byte, error) {
	stored := make([]webhookEvent, len(events))
	for i, e := range events {
		stored[i] = webhookEvent{key: key(e.Key), Type: e.Type, Endpoint: e.Endpoint, ReceivedAt: e.ReceivedAt}
		if e.Report != nil {
			stored[i].Report = &report{e.Report.Payment, Facts(e.Report.Facts)}
		} else {
			stored[i].Lookup = lookup(*e.Lookup)
		}
	}
	return json.Marshal(stored)
}

// DecodeWebhookEvents reads what [EncodeWebhookEvents] wrote of the record at a position.
func DecodeWebhookEvents(body []byte, at event.Position) ([]event.Event, error) {
	stored, err := decode[[]webhookEvent](bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("a deferred record's events: %w", err)
	}
	events := make([]event.Event, len(stored))
	for i, s := range stored {
		e := event.OfLookup(event.Key(s.key), s.Type, s.Endpoint, event.Lookup(s.Lookup))
		if s.Report != nil {
			facts, err := knownFacts(s.Report.Facts)
			if err != nil {
				return nil, fmt.Errorf("event %q: %w", s.ID, err)
			}
			e = event.OfReport(e.Key, s.Type, s.Endpoint, payment.Report{Payment: s.Report.Payment, Facts: facts})
		}
		e.ReceivedAt, e.Position = s.ReceivedAt, &at
		events[i] = e
	}
	return events, nil
}

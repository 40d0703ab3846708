package engine

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// messages returns what a transaction has to tell: a copy of each new local event, and an order-status
// event for each change.
func messages(work store.Work) ([]store.Message, error) {
	var all []store.Message
	for _, entry := range work.Entries {
		if entry.Local && entry.Position == nil && entry.Outcome != event.Duplicate {
			message, err := LocalCopy(entry.Event)
			if err != nil {
				return nil, err
			}
			all = append(all, message)
		}
	}
	for _, settlement := range work.Settlements {
		for _, change := range settlement.Changes {
			body, err := json.Marshal(statusEvent(settlement.Order, change))
			if err != nil {
				return nil, fmt.Errorf("encode event %q: %w", change.ID, err)
			}
			all = append(all, store.Message{Key: settlement.Order.ID, Body: body})
		}
	}
	return all, nil
}

// LocalCopy returns the message that puts a local event on the raw topic.
func LocalCopy(e *event.Event) (store.Message, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return store.Message{}, fmt.Errorf("encode event %q: %w", e.ID, err)
	}
	return store.Message{Local: true, Key: cmp.Or(e.Order, e.Subject()), Body: body, At: e.ReceivedAt}, nil
}

func statusEvent(order *order.Order, change order.Change) orderstatus.Event {
	return orderstatus.Event{
		SpecVersion:     "1.0",
		ID:              change.ID,
		Source:          "tillwire",
		Type:            change.Type,
		Subject:         order.ID,
		Time:            change.At,
		DataContentType: "application/json",
		Data: orderstatus.Data{
			OrderID:        order.ID,
			Status:         orderstatus.Status(change.To),
			PreviousStatus: orderstatus.Status(change.From),
			Amount:         order.Amount,
			Currency:       order.Currency,
			Captured:       order.Captured,
			Refunded:       order.Refunded,
			Version:        change.Version,
			Sequence:       change.Sequence,
			FinalStatus:    orderstatus.Status(order.Status),
		},
	}
}

package engine

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store/format"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// messages returns what a transaction has to publish: a copy of each new local event, and an order-status
// event for each change.
func messages(work event.Work, view *order.View) ([]event.Message, error) {
	var all []event.Message
	for _, entry := range work.Entries {
		if entry.Local && entry.Position == nil && entry.Outcome != event.Duplicate {
			message, err := LocalCopy(entry.Event)
			if err != nil {
				return nil, err
			}
			all = append(all, message)
		}
	}
	causes := causes(work, view)
	for _, derivation := range work.Derivations {
		cause := causes[derivation.Order.ID]
		for i, change := range derivation.Changes {
			body, err := json.Marshal(statusEvent(derivation.Order, change, cause.Cause))
			if err != nil {
				return nil, fmt.Errorf("%w %q: %w", errUnencodable, change.ID, err)
			}
			all = append(all, event.Message{
				Key: derivation.Order.ID, Body: body, Checkpoint: format.EncodeCheckpoint(derivation.Checkpoint(i)), Trace: cause.trace,
			})
		}
	}
	return all, nil
}

type tracedCause struct {
	*orderstatus.Cause
	trace string
}

// causes returns, for each order, the last of a transaction's events that brought it news.
func causes(work event.Work, view *order.View) map[string]tracedCause {
	last := make(map[string]tracedCause, len(work.Derivations))
	for _, entry := range work.Entries {
		if entry.Outcome != event.Applied && entry.Outcome != event.Held {
			continue
		}
		cause := tracedCause{&orderstatus.Cause{Source: entry.Source, EventID: entry.ID}, entry.Trace}
		last[entry.Order] = cause
		if entry.Report != nil {
			for _, id := range view.Payment(entry.Report.Key(entry.Source)).Orders() {
				last[id] = cause
			}
		}
	}
	return last
}

// LocalCopy returns the message that puts a local event on the raw topic.
func LocalCopy(e *event.Event) (event.Message, error) {
	body, err := format.EncodeLocalEvent(e)
	if err != nil {
		return event.Message{}, fmt.Errorf("%w %q: %w", errUnencodable, e.ID, err)
	}
	return event.Message{Local: true, Key: cmp.Or(e.Order, e.Subject()), Body: body, At: e.ReceivedAt}, nil
}

func statusEvent(o *order.Order, change order.Change, cause *orderstatus.Cause) orderstatus.Event {
	return orderstatus.Event{
		SpecVersion:     "1.0",
		ID:              change.ID,
		Source:          "tillwire",
		Type:            change.Type,
		Subject:         o.ID,
		Time:            change.At,
		DataContentType: "application/json",
		Data: orderstatus.Data{
			OrderID:        o.ID,
			Status:         orderstatus.Status(change.To),
			PreviousStatus: orderstatus.Status(change.From),
			Amount:         o.Amount,
			Currency:       o.Currency,
			Captured:       o.Captured,
			Refunded:       o.Refunded,
			Version:        change.Version,
			Sequence:       change.Sequence,
			FinalStatus:    orderstatus.Status(o.Status),
			Due:            o.Due(),
			Lost:           o.Lost,
			Ship:           change.Ship,
			Cause:          cause,
		},
	}
}

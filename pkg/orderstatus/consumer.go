package orderstatus

import (
	"context"
	"fmt"
)

// Memory is what a consumer remembers of the events that it has handled. Keep it in the database that the
// handlers write to, and use one transaction per event: then each effect happens exactly once.
type Memory interface {
	// Recall returns the highest sequence remembered for the event's order, or 0, and whether the event's
	// id is remembered.
	Recall(ctx context.Context, event Event) (sequence int64, seen bool, err error)
	// Remember stores the event's id, and its sequence if that is the order's highest.
	Remember(ctx context.Context, event Event) error
}

// A Consumer separates state updates from side effects, which are deduplicated differently. Either handler may be nil.
// Give it one order's events one at a time, as reading a partition does.
type Consumer struct {
	Memory Memory
	// OnState gets each event that is newer than all before it for its order.
	OnState func(context.Context, Event) error
	// OnEffect gets each id once, even if newer events came first.
	OnEffect func(context.Context, Event) error
}

// Handle passes the event to the handlers that should see it. After an error nothing is remembered, so the
// event can be handled again.
func (c Consumer) Handle(ctx context.Context, event Event) error {
	sequence, seen, err := c.Memory.Recall(ctx, event)
	if err != nil {
		return fmt.Errorf("recall event %q: %w", event.ID, err)
	}
	newer := event.Data.Sequence > sequence
	if seen && !newer {
		return nil
	}
	if newer && c.OnState != nil {
		if err := c.OnState(ctx, event); err != nil {
			return fmt.Errorf("take state from event %q: %w", event.ID, err)
		}
	}
	if !seen && c.OnEffect != nil {
		if err := c.OnEffect(ctx, event); err != nil {
			return fmt.Errorf("act on event %q: %w", event.ID, err)
		}
	}
	if err := c.Memory.Remember(ctx, event); err != nil {
		return fmt.Errorf("remember event %q: %w", event.ID, err)
	}
	return nil
}

// InMemory is a [Memory] for tests and trials: it grows without bound and ends with the process.
// The zero value is ready, for one goroutine.
type InMemory struct {
	sequences map[string]int64
	ids       map[string]bool
}

// Recall implements [Memory].
func (m *InMemory) Recall(_ context.Context, event Event) (int64, bool, error) {
	return m.sequences[event.Data.OrderID], m.ids[event.ID], nil
}

// Remember implements [Memory].
func (m *InMemory) Remember(_ context.Context, event Event) error {
	if m.ids == nil {
		m.sequences, m.ids = map[string]int64{}, map[string]bool{}
	}
	m.ids[event.ID] = true
	m.sequences[event.Data.OrderID] = max(m.sequences[event.Data.OrderID], event.Data.Sequence)
	return nil
}

package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/store"
)

// The broker finds records by when they were written, which is after their receipt and on another clock.
const earliestWrite, latestWrite = -5 * time.Minute, 24 * time.Hour

// A Selection chooses records. Each field that is set narrows it.
type Selection struct {
	store.Span  // of their receipt
	Endpoint    string
	Orders      []string
	Quarantined bool
}

// A choice is a selection, with what had to be looked up for it.
type choice struct {
	Selection
	spans       map[int32]kafka.Span
	quarantined map[event.Position]bool
	// Of the selected orders: their payments, and the events that count for them now.
	payments  map[payment.Key]bool
	events    map[event.Key]bool
	positions map[event.Position]bool // of those events, whose ids may be read differently now
}

func (r Replayer) choose(ctx context.Context, selection Selection) (*choice, error) {
	c := &choice{Selection: selection, payments: map[payment.Key]bool{}, events: map[event.Key]bool{}, positions: map[event.Position]bool{}}
	var err error
	if c.quarantined, err = r.Store.Quarantine(ctx); err != nil {
		return nil, err
	}
	if c.spans, err = r.spans(ctx, c); err != nil || len(c.Orders) == 0 {
		return c, err
	}
	for _, id := range c.Orders {
		if err := r.addStored(ctx, c, id); err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	// A refund names only its payment, and may come before the event that links that to its order.
	return c, r.read(ctx, c.spans, func(reading decode.Reading) error {
		for _, e := range reading.Events {
			if e.Report != nil && slices.ContainsFunc(e.Report.Orders(), c.hasOrder) {
				for _, key := range e.Report.Keys(e.Source) {
					c.payments[key] = true
				}
			}
		}
		return nil
	})
}

// spans returns the offsets to read. They end at the processors' offsets, so a replay never overtakes them.
func (r Replayer) spans(ctx context.Context, c *choice) (map[int32]kafka.Span, error) {
	log, logErr := r.Cluster.RawLog(ctx)
	applied, appliedErr := r.Store.Offsets(ctx)
	from, fromErr := r.Cluster.OffsetsSince(ctx, c.Since.Add(earliestWrite))
	until := c.Until
	if until.IsZero() {
		until = time.Now()
	}
	to, toErr := r.Cluster.OffsetsSince(ctx, until.Add(latestWrite))
	if err := errors.Join(logErr, appliedErr, fromErr, toErr); err != nil {
		return nil, err
	}
	quarantine := map[int32]kafka.Span{}
	for at := range c.quarantined {
		span, begun := quarantine[at.Partition]
		if !begun {
			span.Start = at.Offset
		}
		quarantine[at.Partition] = kafka.Span{Start: min(span.Start, at.Offset), End: max(span.End, at.Offset+1)}
	}

	spans := map[int32]kafka.Span{}
	for _, offset := range applied {
		p := offset.Partition
		span := kafka.Span{Start: max(log.Partitions[p].Start, from[p]), End: min(offset.Next, to[p])}
		if c.Quarantined {
			span = kafka.Span{Start: max(span.Start, quarantine[p].Start), End: min(span.End, quarantine[p].End)}
		}
		if offset.BelongsTo(log.TopicID) && span.Start < span.End {
			spans[p] = span
		}
	}
	return spans, nil
}

func (r Replayer) addStored(ctx context.Context, c *choice, orderID string) error {
	view, err := r.Store.Order(ctx, orderID)
	if err != nil {
		return err
	}
	const all = 1 << 30
	entries, err := r.Store.OrderEvents(ctx, view, store.Page{Limit: all})
	for _, entry := range entries {
		c.events[entry.Key] = true
		if entry.Position != nil {
			c.positions[*entry.Position] = true
		}
		if entry.Report != nil {
			for _, key := range entry.Report.Keys(entry.Source) {
				c.payments[key] = true
			}
		}
	}
	return err
}

func (c *choice) hasOrder(id string) bool { return slices.Contains(c.Orders, id) }

// takes reports whether a record is selected. One that cannot be opened has no time or endpoint to go by.
func (c *choice) takes(reading *decode.Reading) bool {
	switch {
	case c.Quarantined && !c.quarantined[reading.Position]:
		return false
	case !reading.Record.ReceivedAt.IsZero() && !c.Holds(reading.Record.ReceivedAt):
		return false
	case c.Endpoint != "" && reading.Record.Endpoint != c.Endpoint &&
		!slices.ContainsFunc(reading.Events, func(e event.Event) bool { return e.Endpoint == c.Endpoint }):
		return false
	case len(c.Orders) == 0, c.positions[reading.Position]:
		return true
	}
	for _, e := range reading.Ignored {
		if c.events[event.Key{Source: reading.Record.Source, ID: e.ID}] {
			return true
		}
	}
	return slices.ContainsFunc(reading.Events, func(e event.Event) bool {
		return c.events[e.Key] || c.hasOrder(e.Order) || e.Report != nil && c.payments[e.Report.Key(e.Source)]
	})
}

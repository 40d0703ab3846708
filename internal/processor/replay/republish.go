package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
)

// Republish publishes the status of the selected orders, as new events, and returns how many it did. A span
// selects the orders that were registered or changed within it. An endpoint, or the quarantine, selects
// those that such records count for, so it reaches back only as far as the topic does.
// An order with a damaged row is left out, and named in the error once all others are done.
func (r Replayer) Republish(ctx context.Context, selection Selection, dryRun bool) (total int64, err error) {
	var skipped []error
	defer func() { err = errors.Join(append(skipped, err)...) }()
	skip := func(id string, why engine.SkippedError) {
		skipped = append(skipped, fmt.Errorf("%q was left out: %w", id, why))
	}
	publish := func(orders []string) (err error) {
		for batch := range slices.Chunk(orders, batchSize) {
			count := len(batch)
			if !dryRun {
				if count, err = r.Engine.RepublishEach(ctx, batch, skip); err != nil {
					return err
				}
			}
			total += int64(count)
			r.Progress(total, -1)
		}
		return nil
	}

	existing, err := r.existing(ctx, selection.Orders)
	if err != nil {
		return 0, err
	}
	for _, id := range selection.Orders {
		if _, found := slices.BinarySearch(existing, id); !found {
			return 0, fmt.Errorf("%q: %w", id, order.ErrNoSuchOrder)
		}
	}
	if selection.Endpoint != "" || selection.Quarantined {
		orders, err := r.ordersOfRecords(ctx, selection)
		if err != nil {
			return 0, err
		}
		if len(selection.Orders) > 0 {
			orders = slices.DeleteFunc(orders, func(id string) bool { return !slices.Contains(selection.Orders, id) })
		}
		if orders, err = r.existing(ctx, orders); err == nil {
			err = publish(orders)
		}
		return total, err
	}
	for after := ""; ; {
		orders, next, err := r.Store.OrdersChanged(ctx, selection.Span, existing, after, batchSize)
		if err == nil {
			err = publish(orders)
		}
		if err != nil || next == "" {
			return total, err
		}
		after = next
	}
}

// existing returns those of some orders that have a status, sorted.
func (r Replayer) existing(ctx context.Context, orders []string) (existing []string, err error) {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(orders))), batchSize) {
		found, err := r.Store.ExistingOrders(ctx, batch)
		if err != nil {
			return nil, err
		}
		existing = append(existing, found...)
	}
	return existing, nil
}

// ordersOfRecords goes by the records' payments, since a refund may name no order, and an operator may have
// attached a payment to another than it names.
func (r Replayer) ordersOfRecords(ctx context.Context, selection Selection) (orders []string, err error) {
	chosen, err := r.choose(ctx, selection)
	if err != nil {
		return nil, err
	}
	var payments []payment.Key
	if err := r.read(ctx, chosen.spans, func(reading decode.Reading) error {
		for _, e := range reading.Events {
			if e.Report != nil && chosen.takes(&reading) {
				payments = append(payments, e.Report.Key(e.Source))
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(payments, batchSize) {
		found, err := r.Store.OrdersOfPayments(ctx, batch)
		if err != nil {
			return nil, err
		}
		orders = append(orders, found...)
	}
	return orders, nil
}

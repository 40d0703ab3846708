package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/processor/decode"
)

// Republish publishes the status of the selected orders, as new events, and returns how many it did. A span
// selects the orders that were registered or changed within it. An endpoint, or the quarantine, selects
// those that such records count for, so it reaches back only as far as the topic does.
func (r Replayer) Republish(ctx context.Context, selection Selection, dryRun bool) (total int64, err error) {
	publish := func(orders []string) error {
		for batch := range slices.Chunk(orders, batchSize) {
			count := len(batch)
			if !dryRun {
				result, err := r.Engine.Republish(ctx, batch)
				if err != nil {
					return err
				}
				count = len(result.Outbox)
			}
			total += int64(count)
			r.Progress(total, -1)
		}
		return nil
	}

	if len(selection.Orders) > 0 || selection.Endpoint != "" || selection.Quarantined {
		orders, err := r.namedOrders(ctx, selection)
		if err == nil {
			err = publish(orders)
		}
		return total, err
	}
	for after := ""; ; {
		orders, next, err := r.Store.OrdersChanged(ctx, selection.Span, after, batchSize)
		if err == nil {
			err = publish(orders)
		}
		if err != nil || next == "" {
			return total, err
		}
		after = next
	}
}

// namedOrders returns the registered orders that a selection names, sorted.
func (r Replayer) namedOrders(ctx context.Context, selection Selection) ([]string, error) {
	orders := slices.Clone(selection.Orders)
	if len(orders) == 0 {
		var err error
		if orders, err = r.ordersOfRecords(ctx, selection); err != nil {
			return nil, err
		}
	}
	slices.Sort(orders)
	orders = slices.Compact(orders)
	var registered []string
	for batch := range slices.Chunk(orders, batchSize) {
		existing, err := r.Store.ExistingOrders(ctx, batch)
		if err != nil {
			return nil, err
		}
		registered = append(registered, existing...)
	}
	for _, id := range selection.Orders {
		if _, found := slices.BinarySearch(registered, id); !found {
			return nil, fmt.Errorf("%q: %w", id, order.ErrNoSuchOrder)
		}
	}
	return registered, nil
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

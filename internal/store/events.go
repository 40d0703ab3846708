package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// OrderEvents lists the events of an order and of its payments, newest first. A page's id is the event's
// source, a space and its id.
func (s *Store) OrderEvents(ctx context.Context, view OrderView, page Page) (entries []event.Entry, err error) {
	subjects := append([]payment.Key{{Source: event.LocalSource, ID: view.Order.ID}}, view.Order.Contested...)
	for _, p := range view.Payments {
		for _, id := range append(p.Aliases(), p.Key.ID) {
			subjects = append(subjects, payment.Key{Source: p.Key.Source, ID: id})
		}
	}
	sources, ids := keyColumns(subjects)
	err = s.snapshot(ctx, "list events", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+eventTable.columns+` FROM (SELECT DISTINCT * FROM unnest($4::text[], $5::text[])) AS k(namespace, id),
				LATERAL (SELECT * FROM events WHERE subject = k.id OFFSET 0) e
			WHERE source = k.namespace AND (received_at, source || ' ' || event_id) < ($1, $2)
			ORDER BY received_at DESC, source || ' ' || event_id DESC LIMIT $3`,
			page.before(), page.BeforeID, page.Limit, sources, ids,
		), appendTo(&entries, func(row pgx.Row) (event.Entry, error) { return scanEntry(row) }))
	})
	for i, entry := range entries {
		entries[i] = heldUnless(view.Order.Exists(), entry)
		decisions := view.Order.Decisions
		if at := slices.IndexFunc(decisions, func(d order.Decision) bool { return event.DecisionID(d) == entry.ID }); at >= 0 {
			entry.Decision = &decisions[at]
		}
	}
	return entries, err
}

// heldUnless exists because being held is not stored, so that registering an order need not rewrite its events.
func heldUnless(registered bool, entry event.Entry) event.Entry {
	if entry.Outcome == event.Applied && !registered {
		entry.Outcome = event.Held
	}
	return entry
}

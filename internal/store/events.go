package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
)

// OrderEvents lists the events of an order and of its payments, newest first. A page's id is the event's
// source, a space and its id.
func (s *Store) OrderEvents(ctx context.Context, view OrderView, page Page) (entries []Entry, err error) {
	subjects := append([]order.PaymentKey{{Source: config.LocalSource, ID: view.Order.ID}}, view.Order.Contested...)
	for _, payment := range view.Payments {
		for _, id := range append(payment.Aliases(), payment.Key.ID) {
			subjects = append(subjects, order.PaymentKey{Source: payment.Key.Source, ID: id})
		}
	}
	err = s.snapshot(ctx, "list events", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+entryColumns+` FROM (SELECT DISTINCT * FROM unnest($4::text[], $5::text[])) AS k(namespace, id),
				LATERAL (SELECT * FROM events WHERE subject = k.id OFFSET 0) e
			WHERE source = k.namespace AND (received_at, source || ' ' || event_id) < ($1, $2)
			ORDER BY received_at DESC, source || ' ' || event_id DESC LIMIT $3`,
			page.before(), page.BeforeID, page.Limit,
			column(subjects, func(k order.PaymentKey) string { return k.Source }),
			column(subjects, func(k order.PaymentKey) string { return k.ID }),
		), appendTo(&entries, scanEntry))
	})
	for i, entry := range entries {
		entries[i] = entry.heldUnless(view.Order.Exists())
		decisions := view.Order.Decisions
		if at := slices.IndexFunc(decisions, func(d order.Decision) bool { return event.DecisionID(d) == entry.ID }); at >= 0 {
			entry.Decision = &decisions[at]
		}
	}
	return entries, err
}

// heldUnless exists because being held is not stored, so that registering an order need not rewrite its events.
func (e Entry) heldUnless(registered bool) Entry {
	if e.Outcome == event.Applied && !registered {
		e.Outcome = event.Held
	}
	return e
}

const entryColumns = `source, event_id, type, endpoint, received_at, subject, facts, stale, partition, "offset"`

// An entryRow is a dedup record as entryColumns reads it.
type entryRow struct {
	event  event.Event
	report order.Report
	stale  bool
	at     nullPosition
}

func (r *entryRow) fields() []any { // as pgx takes them
	return []any{
		&r.event.Source, &r.event.ID, &r.event.Type, &r.event.Endpoint, &r.event.ReceivedAt,
		&r.report.Payment, &r.report.Facts, &r.stale, &r.at.partition, &r.at.offset,
	}
}

func (r *entryRow) entry() Entry {
	entry := Entry{Event: &r.event, Outcome: event.Applied}
	if r.report.Facts == nil {
		entry.Order = r.report.Payment
	} else {
		entry.Report = &r.report
	}
	if r.stale {
		entry.Outcome = event.Stale
	}
	entry.Position = r.at.position()
	return entry
}

func scanEntry(row pgx.Row) (Entry, error) {
	var stored entryRow
	err := row.Scan(stored.fields()...)
	return stored.entry(), err
}

package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/format"
)

// An eventRow is a dedup record. Of an event's payloads it holds only the report, and the order's total.
type eventRow struct {
	key                          event.Key
	eventType, endpoint, subject string
	kind                         pgtype.Text
	facts, displaced             *string
	receivedAt                   time.Time
	stale                        bool
	at                           nullPosition
	total                        pgtype.Int8
	totalCurrency                pgtype.Text
}

var eventTable = newTable("events",
	col("source", "text", keyColumn, func(r *eventRow) *string { return &r.key.Source }),
	col("event_id", "text", keyColumn, func(r *eventRow) *string { return &r.key.ID }),
	col("kind", "text", fixedColumn, func(r *eventRow) *pgtype.Text { return &r.kind }),
	col("type", "text", fixedColumn, func(r *eventRow) *string { return &r.eventType }),
	col("endpoint", "text", fixedColumn, func(r *eventRow) *string { return &r.endpoint }),
	col("received_at", "timestamptz", fixedColumn, func(r *eventRow) *time.Time { return &r.receivedAt }),
	col("subject", "text", fixedColumn, func(r *eventRow) *string { return &r.subject }),
	col("facts", "json", fixedColumn, func(r *eventRow) **string { return &r.facts }),
	col("displaced", "json", fixedColumn, func(r *eventRow) **string { return &r.displaced }),
	col("stale", "boolean", fixedColumn, func(r *eventRow) *bool { return &r.stale }),
	col("partition", "integer", fixedColumn, func(r *eventRow) *pgtype.Int4 { return &r.at.partition }),
	col(`"offset"`, "bigint", fixedColumn, func(r *eventRow) *pgtype.Int8 { return &r.at.offset }),
	col("total", "bigint", fixedColumn, func(r *eventRow) *pgtype.Int8 { return &r.total }),
	col("total_currency", "text", fixedColumn, func(r *eventRow) *pgtype.Text { return &r.totalCurrency }),
)

func (tx *Tx) insertEvents(entries []event.Entry) {
	rows := make([]eventRow, 0, len(entries))
	for _, e := range entries {
		if e.Outcome == event.Duplicate {
			continue
		}
		row := eventRow{
			key: e.Key, kind: nullIfEmpty(string(e.Kind)), eventType: e.Type, endpoint: e.Endpoint, subject: e.Subject(),
			receivedAt: e.ReceivedAt, stale: e.Outcome == event.Stale, at: positionOrNull(e.Position),
		}
		if e.Report != nil {
			row.facts = new(format.EncodeFacts(e.Report.Facts))
		}
		if e.Terms != nil && e.Terms.Amount != nil && e.Kind != event.KindCall {
			row.total, row.totalCurrency = pgtype.Int8{Int64: *e.Terms.Amount, Valid: true}, nullIfEmpty(e.Terms.Currency)
		}
		if len(e.Displaced) > 0 {
			row.displaced = new(format.EncodeFacts(e.Displaced))
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b eventRow) int { return a.key.Compare(b.key) })
	eventTable.write(tx, eventTable.insertSQL, rows)
}

// scanEntry reads a dedup record, and any further columns into extra.
func scanEntry(row pgx.Row, extra ...any) (event.Entry, error) {
	r, err := eventTable.scan(row, extra...)
	if err != nil {
		return event.Entry{}, err
	}
	entry := event.Entry{Outcome: event.Applied, Event: &event.Event{
		Key: r.key, Kind: r.eventKind(), Type: r.eventType, Endpoint: r.endpoint, ReceivedAt: r.receivedAt, Position: r.at.position(),
	}}
	if r.stale {
		entry.Outcome = event.Stale
	}
	if r.total.Valid {
		entry.Total = &money.Amount{Units: r.total.Int64, Currency: r.totalCurrency.String}
	}
	switch entry.Kind {
	case event.KindTerms, event.KindDecision:
		entry.Order = r.subject
	case event.KindLookup:
		entry.Lookup = &event.Lookup{ID: r.subject}
	case event.KindReport, event.KindAttachment, event.KindCall, event.KindImport:
		entry.Report = &payment.Report{Payment: r.subject}
		err = format.ErrUnreadable
		if r.facts != nil {
			entry.Report.Facts, err = format.DecodeFacts(*r.facts)
		}
	default:
		err = format.ErrNewer
	}
	if err == nil && r.displaced != nil {
		entry.Displaced, err = format.DecodeFacts(*r.displaced)
	}
	if err != nil {
		return entry, fmt.Errorf("event %q: %w", r.key.ID, err)
	}
	return entry, nil
}

// eventKind infers the kind of a row from before migration 5. A call or an attachment then reads as a report,
// which is all that its row holds of it.
func (r *eventRow) eventKind() event.Kind {
	switch {
	case r.kind.Valid:
		return event.Kind(r.kind.String)
	case r.facts != nil:
		return event.KindReport
	case r.key.Source != event.LocalSource:
		return event.KindLookup
	case strings.HasPrefix(r.eventType, "shop."):
		return event.KindTerms
	default:
		return event.KindDecision
	}
}

func eventKeyColumns(keys []event.Key) (sources, ids []string) {
	return column(keys, func(k event.Key) string { return k.Source }), column(keys, func(k event.Key) string { return k.ID })
}

// Seen returns those of the keys that have a dedup record.
func (tx *Tx) Seen(ctx context.Context, keys []event.Key) (map[event.Key]bool, error) {
	seen := make(map[event.Key]bool, len(keys))
	sources, ids := eventKeyColumns(keys)
	eachRow(tx.queue.Queue(`
		SELECT e.source, e.event_id FROM unnest($1::text[], $2::text[]) AS k(source, id),
		LATERAL (SELECT source, event_id FROM events WHERE (source, event_id) = (k.source, k.id) LIMIT 1) e`, sources, ids,
	), func(row pgx.Row) error {
		var key event.Key
		err := row.Scan(&key.Source, &key.ID)
		seen[key] = true
		return err
	})
	return seen, tx.send(ctx, "look for duplicates")
}

// Events returns the stored events that have one of some keys, or were received at one of some times.
// It may return an event twice.
func (tx *Tx) Events(ctx context.Context, keys []event.Key, times []time.Time) ([]*event.Event, error) {
	sources, ids := eventKeyColumns(keys)
	return tx.queryEvents(ctx, eventsWhere(`(source, event_id) = (k.source, k.id) LIMIT 1`)+`
		UNION ALL SELECT `+eventTable.columns+` FROM events WHERE received_at = ANY($3)`, sources, ids, times)
}

// PaymentEvents returns the stored events that report on some payments.
func (tx *Tx) PaymentEvents(ctx context.Context, keys []payment.Key) ([]*event.Event, error) {
	sources, ids := keyColumns(keys)
	return tx.queryEvents(ctx, eventsWhere(`(source, subject) = (k.source, k.id) AND facts IS NOT NULL OFFSET 0`), sources, ids)
}

func eventsWhere(condition string) string {
	return `SELECT e.* FROM unnest($1::text[], $2::text[]) AS k(source, id),
		LATERAL (SELECT ` + eventTable.columns + ` FROM events WHERE ` + condition + `) e`
}

func (tx *Tx) queryEvents(ctx context.Context, query string, arguments ...any) (events []*event.Event, err error) {
	eachRow(tx.queue.Queue(query, arguments...), appendTo(&events, func(row pgx.Row) (*event.Event, error) {
		entry, err := scanEntry(row)
		return entry.Event, err
	}))
	err = tx.send(ctx, "read events")
	return events, err
}

func (tx *Tx) deleteEvents(events []*event.Event) {
	if len(events) > 0 {
		sources, ids := eventKeyColumns(column(events, func(e *event.Event) event.Key { return e.Key }))
		tx.queue.Queue(`DELETE FROM events WHERE (source, event_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))`, sources, ids)
	}
}

func (tx *Tx) updateDisplaced(events []*event.Event) {
	for _, e := range events {
		tx.queue.Queue(`UPDATE events SET displaced = $3 WHERE (source, event_id) = ($1, $2)`, e.Source, e.ID, format.EncodeFacts(e.Displaced))
	}
}

package store

import (
	"context"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
)

// A MovementFilter chooses among the movements. An empty field matches all.
type MovementFilter struct {
	OrderID, Source string
	Booked          Span
}

func scanMovement(row pgx.Row) (Movement, error) {
	var id int64
	m, err := movementTable.scan(row, &id)
	m.ID = id
	return m, err
}

// Movements lists movements by the time at which they are booked, the latest first. A page's id is the movement's.
func (s *Store) Movements(ctx context.Context, filter MovementFilter, page Page) (movements []Movement, err error) {
	beforeID, _ := strconv.ParseInt(page.BeforeID, 10, 64) // the first page has none
	err = s.snapshot(ctx, "list movements", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+movementTable.columns+`, id FROM movements
			WHERE (booked_at, id) < ($1, $2) AND booked_at >= $4 AND booked_at < $5 AND ($6 = '' OR order_id = $6) AND ($7 = '' OR source = $7)
			ORDER BY booked_at DESC, id DESC LIMIT $3`,
			page.before(), beforeID, page.Limit, filter.Booked.Since, Page{Before: filter.Booked.Until}.before(), filter.OrderID, filter.Source,
		), appendTo(&movements, scanMovement))
	})
	return movements, err
}

// A PaymentRecord is a payment with all its movements, the earliest first.
type PaymentRecord struct {
	FoundPayment
	Movements []Movement
}

// PaymentRecords returns the payments of a source that have some ids or aliases, by those.
func (s *Store) PaymentRecords(ctx context.Context, source string, ids []string) (map[string]*PaymentRecord, error) {
	const named = `FROM unnest($2::text[]) AS k(name),
		LATERAL (SELECT coalesce(joined_to, payment_id) AS own_id FROM payments WHERE (source, payment_id) = ($1, k.name) LIMIT 1) n, `
	records := map[string]*PaymentRecord{}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return records, s.snapshot(ctx, "look payments up", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT p.*, k.name `+named+`LATERAL (
			SELECT `+paymentTable.columns+` FROM payments WHERE (source, payment_id) = ($1, n.own_id) LIMIT 1) p`, source, ids,
		), func(row pgx.Row) error {
			var name string
			stored, err := paymentTable.scan(row, &name)
			records[name] = &PaymentRecord{FoundPayment: stored.listed()}
			return err
		})
		eachRow(batch.Queue(`SELECT m.*, k.name `+named+`LATERAL (
			SELECT `+movementTable.columns+`, id FROM movements WHERE (source, payment_id) = ($1, n.own_id) OFFSET 0) m ORDER BY booked_at, id`, source, ids,
		), func(row pgx.Row) error {
			var id int64
			var name string
			m, err := movementTable.scan(row, &id, &name)
			if m.ID = id; records[name] != nil {
				records[name].Movements = append(records[name].Movements, m)
			}
			return err
		})
	})
}

package store

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A FoundEvent is an event with the order that it counts for, if there is one.
type FoundEvent struct {
	event.Entry
	OrderID string
}

// FindEvents returns the events that have an id: one at most for each source.
func (s *Store) FindEvents(ctx context.Context, id string) (found []FoundEvent, err error) {
	err = s.snapshot(ctx, "find events", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+eventTable.columns+`, coalesce(order_id, ''), EXISTS (SELECT FROM orders WHERE id = order_id AND status IS NOT NULL) FROM (
				SELECT *, CASE WHEN source = $2 THEN subject ELSE (
					SELECT p.order_id FROM payments named JOIN payments p
						ON (p.source, p.payment_id) = (named.source, coalesce(named.joined_to, named.payment_id))
					WHERE (named.source, named.payment_id) = (e.source, e.subject)) END AS order_id
				FROM events e WHERE event_id = $1
			) e ORDER BY source`, id, event.LocalSource,
		), func(row pgx.Row) error {
			var orderID string
			var registered bool
			entry, err := scanEntry(row, &orderID, &registered)
			found = append(found, FoundEvent{heldUnless(registered, entry), orderID})
			return err
		})
	})
	return found, err
}

// FindPayments returns the payments that have an id or an alias: one at most for each source.
func (s *Store) FindPayments(ctx context.Context, id string) (found []FoundPayment, err error) {
	err = s.snapshot(ctx, "find payments", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+paymentTable.columns+` FROM payments WHERE (source, payment_id) IN (
				SELECT source, coalesce(joined_to, payment_id) FROM payments WHERE payment_id = $1)
			ORDER BY source`, id,
		), appendTo(&found, scanFoundPayment))
	})
	return found, err
}

// PaymentsWithoutOrder lists the payments for which no event has named an order, apart from renewals, newest first.
// A page's id is the payment's source, a space and its id.
func (s *Store) PaymentsWithoutOrder(ctx context.Context, page Page) (found []FoundPayment, err error) {
	err = s.snapshot(ctx, "list payments", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT `+paymentTable.columns+` FROM payments
			WHERE order_id IS NULL AND joined_to IS NULL AND NOT renewal AND facts::text <> '[]'
				AND created_at <= $1 AND (created_at, source || ' ' || payment_id) < ($1, $2)
			ORDER BY created_at DESC, source || ' ' || payment_id DESC LIMIT $3`, page.before(), page.BeforeID, page.Limit,
		), appendTo(&found, scanListedPayment))
	})
	return found, err
}

// FindParts returns some of the payments that have a part with an id, in any letter case: see [payment.Payment.Parts].
func (s *Store) FindParts(ctx context.Context, id string, limit int) (found []FoundPayment, err error) {
	err = s.snapshot(ctx, "find payments", func(batch *pgx.Batch) {
		batch.Queue(`SET LOCAL enable_seqscan = off`) // the planner expects the limit to end a scan early
		eachRow(batch.Queue(`
			SELECT `+paymentTable.columns+` FROM (
				SELECT * FROM payments WHERE part_ids IS NOT NULL AND string_to_array(part_ids, E'\n') @> ARRAY[$1::text] LIMIT $2
			) p ORDER BY created_at DESC, source, payment_id`, strings.ToLower(id), limit,
		), appendTo(&found, scanListedPayment))
	})
	return found, err
}

// partIDs returns the value of payments.part_ids. No id holds a line break.
func partIDs(p *payment.Payment) string {
	ids := column(p.Parts(), func(part payment.Fact) string { return strings.ToLower(part.ID) })
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), "\n")
}

// IsText reports whether PostgreSQL accepts a string as text: it must be UTF-8, with no NUL.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

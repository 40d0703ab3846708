package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

const providerTxnColumns = `payment_id, revision, number, order_id, began, expiry, memo`

func scanProviderTxn(row pgx.Row, extra ...any) (payment string, t event.ProviderTxn, err error) {
	var expiry pgtype.Timestamptz
	err = row.Scan(append([]any{&payment, &t.Revision, &t.Number, &t.Order, &t.Began, &expiry, (*[]byte)(&t.Memo)}, extra...)...)
	t.Began, t.Expiry = t.Began.UTC(), expiry.Time.UTC()
	return payment, t, err
}

// A TxnRequest asks for the provider transaction of a payment. The order is set only if one may be opened.
type TxnRequest struct {
	Payment payment.Key
	Order   string
}

// ProviderTxns returns the transactions of payments that [Tx.Load] was asked for. Where there is none and an
// order is named, it returns a blank one for that order, with an unused number.
func (tx *Tx) ProviderTxns(ctx context.Context, requests []TxnRequest) ([]event.ProviderTxn, error) {
	txns := make([]event.ProviderTxn, len(requests))
	if len(requests) == 0 {
		return txns, nil
	}
	sources, ids := keyColumns(column(requests, func(r TxnRequest) payment.Key { return r.Payment }))
	eachRow(tx.queue.Queue(`
		SELECT t.*, k.position FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS k(source, id, position),
		LATERAL (SELECT `+providerTxnColumns+` FROM transactions WHERE (source, payment_id) = (k.source, k.id) OFFSET 0) t`, sources, ids,
	), func(row pgx.Row) error {
		var position int
		_, t, err := scanProviderTxn(row, &position)
		if err == nil {
			txns[position-1] = t
		}
		return err
	})
	if err := tx.send(ctx, "read the transactions"); err != nil {
		return nil, err
	}
	var blank []*event.ProviderTxn
	for i, r := range requests {
		if txns[i].Known() && tx.storedPayments[r.Payment] == nil { // it was opened after Load had looked
			return nil, errLostRace
		} else if !txns[i].Known() && r.Order != "" {
			txns[i].Order, blank = r.Order, append(blank, &txns[i])
		}
	}
	if len(blank) == 0 {
		return txns, nil
	}
	eachRow(tx.queue.Queue(`SELECT nextval('transaction_numbers') FROM generate_series(1, $1::integer)`, len(blank)), func(row pgx.Row) error {
		next := blank[0]
		blank = blank[1:]
		return row.Scan(&next.Number)
	})
	return txns, tx.send(ctx, "number the transactions")
}

// writeProviderTxns keeps the highest revision of each transaction that new events carry.
func (tx *Tx) writeProviderTxns(entries []event.Entry) {
	latest := map[payment.Key]event.Entry{}
	var highestReadBack int32
	for _, entry := range entries {
		if entry.ProviderTxn == nil || entry.Outcome == event.Duplicate {
			continue
		}
		key := payment.Key{Source: entry.Source, ID: entry.Subject()}
		if other, found := latest[key]; !found || entry.ProviderTxn.Revision > other.ProviderTxn.Revision {
			latest[key] = entry
		}
		if entry.Position != nil {
			highestReadBack = max(highestReadBack, entry.ProviderTxn.Number)
		}
	}
	if len(latest) == 0 {
		return
	}
	entries = slices.Collect(maps.Values(latest))
	tx.queue.Queue(`
		INSERT INTO transactions AS t (source, `+providerTxnColumns+`)
		SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::integer[], $5::text[], $6::timestamptz[], $7::timestamptz[], $8::json[])
		ON CONFLICT (source, payment_id) DO UPDATE SET (revision, number, order_id, began, expiry, memo) =
			(excluded.revision, excluded.number, excluded.order_id, excluded.began, excluded.expiry, excluded.memo)
		WHERE excluded.revision > t.revision`,
		column(entries, func(e event.Entry) string { return e.Source }),
		column(entries, event.Entry.Subject),
		column(entries, func(e event.Entry) int64 { return e.ProviderTxn.Revision }),
		column(entries, func(e event.Entry) int32 { return e.ProviderTxn.Number }),
		column(entries, func(e event.Entry) string { return e.ProviderTxn.Order }),
		column(entries, func(e event.Entry) time.Time { return e.ProviderTxn.Began }),
		column(entries, func(e event.Entry) pgtype.Timestamptz {
			return pgtype.Timestamptz{Time: e.ProviderTxn.Expiry, Valid: !e.ProviderTxn.Expiry.IsZero()}
		}),
		column(entries, func(e event.Entry) string { return string(e.ProviderTxn.Memo) }),
	)
	// A copy that is no duplicate is one that the database had lost, along with the count of numbers.
	if highestReadBack > 0 {
		tx.queue.Queue(`SELECT pg_advisory_xact_lock($1)`, numberingLock)
		tx.queue.Queue(`SELECT setval('transaction_numbers', $1) FROM transaction_numbers WHERE last_value <= $1`, int64(highestReadBack))
	}
}

// FindProviderTxn returns the id of a source's payment that has a transaction: the id given, or else that
// of the order's payment with the number, or else nothing.
func (s *Store) FindProviderTxn(ctx context.Context, key payment.Key, number int32, orderID string) (payment string, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT payment_id FROM (
			SELECT payment_id, 1 AS choice FROM transactions WHERE (source, payment_id) = ($1, $2)
			UNION ALL
			SELECT payment_id, 2 FROM payments p JOIN transactions t USING (source, payment_id)
			WHERE p.order_id = $4 AND (source, t.number) = ($1, $3)
		) found ORDER BY choice LIMIT 1`, key.Source, key.ID, number, orderID).Scan(&payment)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return "", fmt.Errorf("find the transaction: %w", err)
	}
	return payment, nil
}

// EachProviderTxn calls each for a source's transactions that began from one time to another, oldest first.
func (s *Store) EachProviderTxn(ctx context.Context, source string, from, to time.Time, each func(payment string, t event.ProviderTxn) error) error {
	return s.snapshot(ctx, "list transactions", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`SELECT `+providerTxnColumns+` FROM transactions WHERE source = $1 AND began BETWEEN $2 AND $3 ORDER BY began, number`,
			source, from, to,
		), func(row pgx.Row) error {
			payment, t, err := scanProviderTxn(row)
			if err != nil {
				return err
			}
			return each(payment, t)
		})
	})
}

// ExpiredProviderTxns returns the payments of a source whose transactions are past their expiry, the oldest first.
func (s *Store) ExpiredProviderTxns(ctx context.Context, source string, now time.Time, limit int) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT payment_id FROM transactions WHERE source = $1 AND expiry <= $2 ORDER BY expiry LIMIT $3`, source, now, limit)
	return collect(rows, "list expired transactions", pgx.RowTo[string])
}

package store

import (
	"cmp"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store/format"
)

// A paymentRow is a payment as its table holds it.
type paymentRow struct {
	key              payment.Key
	orderID, aliasOf pgtype.Text
	createdAt        time.Time
	format           int16
	facts            string

	// The totals, in the payment's own currency. They are null in an alias's row.
	stage, currency                    pgtype.Text
	approved, captured, refunded, lost pgtype.Int8

	renewal    bool
	unattached bool // it holds money for no order
	// An unattached payment's latest change. Its creation can be weeks before its money, as for an invoice.
	unattachedAt pgtype.Timestamptz

	partIDs pgtype.Text
}

var paymentTable = newTable("payments",
	col("source", "text", keyColumn, func(r *paymentRow) *string { return &r.key.Source }),
	col("payment_id", "text", keyColumn, func(r *paymentRow) *string { return &r.key.ID }),
	col("order_id", "text", plainColumn, func(r *paymentRow) *pgtype.Text { return &r.orderID }),
	col("joined_to", "text", plainColumn, func(r *paymentRow) *pgtype.Text { return &r.aliasOf }),
	col("created_at", "timestamptz", fixedColumn, func(r *paymentRow) *time.Time { return &r.createdAt }),
	col("format", "smallint", plainColumn, func(r *paymentRow) *int16 { return &r.format }),
	col("facts", "json", plainColumn, func(r *paymentRow) *string { return &r.facts }),
	col("stage", "text", derivedColumn, func(r *paymentRow) *pgtype.Text { return &r.stage }),
	col("currency", "text", derivedColumn, func(r *paymentRow) *pgtype.Text { return &r.currency }),
	col("approved", "bigint", derivedColumn, func(r *paymentRow) *pgtype.Int8 { return &r.approved }),
	col("captured", "bigint", derivedColumn, func(r *paymentRow) *pgtype.Int8 { return &r.captured }),
	col("refunded", "bigint", derivedColumn, func(r *paymentRow) *pgtype.Int8 { return &r.refunded }),
	col("lost", "bigint", derivedColumn, func(r *paymentRow) *pgtype.Int8 { return &r.lost }),
	col("renewal", "boolean", derivedColumn, func(r *paymentRow) *bool { return &r.renewal }),
	col("unattached", "boolean", derivedColumn, func(r *paymentRow) *bool { return &r.unattached }),
	col("unattached_at", "timestamptz", derivedColumn, func(r *paymentRow) *pgtype.Timestamptz { return &r.unattachedAt }),
	col("part_ids", "text", derivedColumn, func(r *paymentRow) *pgtype.Text { return &r.partIDs }),
)

func rowOfPayment(p *payment.Payment, now time.Time) paymentRow {
	r := paymentRow{
		key: p.Key, orderID: nullIfEmpty(p.OrderID), aliasOf: nullIfEmpty(p.AliasOf), createdAt: now,
		format: format.PaymentVersion, facts: format.EncodeFacts(p.Facts),
	}
	if len(p.Facts) > 0 {
		totals := p.Totals("")
		units := func(amount int64) pgtype.Int8 { return pgtype.Int8{Int64: amount, Valid: true} }
		r.stage, r.currency = nullIfEmpty(string(totals.Stage)), nullIfEmpty(totals.Currency)
		r.approved, r.captured, r.refunded, r.lost = units(totals.Approved), units(totals.Captured), units(totals.Refunded), units(totals.Lost)
		r.renewal, r.unattached = isRenewal(p), isUnattached(p, &totals)
		r.unattachedAt = pgtype.Timestamptz{Time: now, Valid: r.unattached}
		r.partIDs = nullIfEmpty(partIDs(p))
	}
	return r
}

func (r *paymentRow) payment() (*payment.Payment, error) {
	facts, err := format.DecodeFacts(r.facts)
	if err := cmp.Or(format.CheckVersion(r.format, format.PaymentVersion), err); err != nil {
		return nil, fmt.Errorf("payment %q: %w", r.key.ID, err)
	}
	return &payment.Payment{Key: r.key, OrderID: r.orderID.String, AliasOf: r.aliasOf.String, Facts: facts}, nil
}

// A FoundPayment is a payment with the time at which it was first stored.
type FoundPayment struct {
	*payment.Payment
	CreatedAt time.Time
}

func scanFoundPayment(row pgx.Row) (FoundPayment, error) {
	stored, err := paymentTable.scan(row)
	if err != nil {
		return FoundPayment{}, err
	}
	p, err := stored.payment()
	return FoundPayment{p, stored.createdAt}, err
}

// listed is for lists, which one unreadable row must not break. Such a payment has no facts.
func (r *paymentRow) listed() FoundPayment {
	p, unreadable := r.payment()
	if unreadable != nil {
		p = &payment.Payment{Key: r.key, OrderID: r.orderID.String}
	}
	return FoundPayment{p, r.createdAt}
}

func scanListedPayment(row pgx.Row) (FoundPayment, error) {
	stored, err := paymentTable.scan(row)
	return stored.listed(), err
}

func scanPayment(row pgx.Row) (*payment.Payment, error) {
	found, err := scanFoundPayment(row)
	return found.Payment, err
}

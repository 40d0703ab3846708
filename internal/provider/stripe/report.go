package stripe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

var movementCategories = map[string]payment.MovementKind{
	"charge": payment.MovementCapture, "charge_failure": payment.MovementCapture,
	"partial_capture_reversal": payment.MovementCapture, // the charge's own row has the whole authorization
	"refund":                   payment.MovementRefund, "refund_failure": payment.MovementRefund,
	"dispute": payment.MovementChargeback, "dispute_reversal": payment.MovementChargeback,
}

var otherCategories = map[string]provider.RowClass{
	"fee": provider.RowFee, "tax": provider.RowFee, "network_cost": provider.RowFee,
	"payout": provider.RowPayout, "payout_reversal": provider.RowPayout,
	"other_adjustment": provider.RowOther, "risk_reserved_funds": provider.RowOther, "connect_reserved_funds": provider.RowOther,
	"topup": provider.RowOther, "topup_reversal": provider.RowOther, "transfer": provider.RowOther, "transfer_reversal": provider.RowOther,
	"platform_earning": provider.RowOther, "platform_earning_refund": provider.RowOther,
}

// balanceReport describes the itemized balance and payout reconciliation reports, which have the same columns.
func (a *adapter) balanceReport() provider.ReportFormat {
	var orderColumns []string
	for _, key := range a.settings.OrderIDKey {
		orderColumns = append(orderColumns, "payment_metadata["+key+"]")
	}
	return provider.ReportFormat{
		Name:     "Stripe's itemized balance report",
		Required: []string{"reporting_category", "created_utc|created", "currency", "gross", "payment_intent_id|charge_id"},
		Optional: slices.Concat([]string{"fee", "source_id", "customer_facing_amount", "customer_facing_currency"}, orderColumns),
		Read: func(cells provider.ReportCells, zone *time.Location) provider.ReportRow {
			row := readBalanceRow(cells, zone)
			for _, column := range orderColumns {
				row.OrderID = cmp.Or(row.OrderID, cells.Text(column))
			}
			return row
		},
	}
}

func readBalanceRow(cells provider.ReportCells, zone *time.Location) provider.ReportRow {
	cells.Require("reporting_category", "gross")
	row := provider.ReportRow{Type: strings.ToLower(cells.Text("reporting_category"))}
	if row.At = cells.TimeIn("created_utc", time.UTC); row.At.IsZero() {
		cells.Require("created")
		row.At = cells.TimeIn("created", cmp.Or(zone, time.UTC))
	}
	currency, gross, fee := cells.Currency("currency"), cells.Decimal("gross"), cells.Decimal("fee")
	row.Net, row.Fees = provider.Decimal{Millionths: gross - fee, Currency: currency}, []provider.Decimal{{Millionths: fee, Currency: currency}}
	if row.Kind = movementCategories[row.Type]; row.Kind == "" {
		row.Class = cmp.Or(otherCategories[row.Type], provider.RowUnknown)
		return row
	}

	row.Class = provider.RowMovement
	for _, column := range []string{"payment_intent_id", "charge_id"} {
		if cells.Text(column) != "" {
			row.PaymentIDs = append(row.PaymentIDs, cells.ID(column, payment.CheckID))
		}
	}
	if row.PaymentIDs == nil && cells.Text("source_id") != "" { // the Charge, on a payment's own row
		row.PaymentIDs = []string{cells.ID("source_id", payment.CheckID)}
	}
	if cells.Text("customer_facing_amount") == "" || cells.Text("customer_facing_currency") == "" {
		row.Gross, row.MayBeConverted = provider.MinorUnits(cells, "gross", provider.Decimal{Millionths: gross, Currency: currency}), true
		return row
	}
	paid := cells.Decimal("customer_facing_amount")
	if paid < 0 != (gross < 0) {
		paid = -paid
	}
	row.Gross = provider.MinorUnits(cells, "customer_facing_amount", provider.Decimal{Millionths: paid, Currency: cells.Currency("customer_facing_currency")})
	return row
}

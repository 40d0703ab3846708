package provider

import (
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A ReportFormat describes a CSV report that a provider's dashboard exports.
type ReportFormat struct {
	Name string
	// Required holds the columns without which a file is not this report. Where one of several will do, "|" joins them.
	Required []string
	Optional []string
	// Read reads one row. The zone is the user's word on times that the file gives without one, or nil.
	Read func(cells ReportCells, zone *time.Location) ReportRow
}

// ReportCells reads one row's cells, by their columns' names. It keeps the first problem, and then gives zero values.
type ReportCells interface {
	Text(column string) string
	ID(column string, check func(string) error) string
	Currency(column string) string
	// Decimal reads major units with a sign, as millionths. An empty cell is 0.
	Decimal(column string) int64
	// TimeIn takes a time without a zone to be in one.
	TimeIn(column string, zone *time.Location) time.Time
	Require(columns ...string)
	Fail(column, format string, arguments ...any)
}

// A RowClass says what a report's row is about.
type RowClass string

// The classes.
const (
	RowMovement RowClass = "movement" // of a payment's money
	RowFee      RowClass = "fee"
	RowPayout   RowClass = "payout"
	RowOther    RowClass = "other" // known, and none of those
	RowUnknown  RowClass = "unknown"
)

// A ReportRow is one row of a report.
type ReportRow struct {
	Type  string // the provider's own name for it
	Class RowClass
	At    time.Time
	Net   Decimal   // what it does to the shop's balance at the provider
	Fees  []Decimal // above 0 if charged; they are inside Net

	// The rest is for a movement.

	Kind       payment.MovementKind
	PaymentIDs []string // one or two ids that the payment may have here, the likelier first
	OrderID    string
	Gross      money.Amount // above 0 for money to the shop. It has no currency if the report does not give it
	// MayBeConverted says that Gross is in the currency of the shop's balance, which need not be the buyer's.
	MayBeConverted bool
}

// A Decimal is an amount in millionths of a major unit, since fees can have more decimals than their currency.
type Decimal struct {
	Millionths int64
	Currency   string
}

// DecimalPlaces is the precision of a [Decimal].
const DecimalPlaces = 6

// MinorUnits returns a decimal of a column as an amount, and fails the row if that would round it.
func MinorUnits(cells ReportCells, column string, amount Decimal) money.Amount {
	units, err := money.Rescale(amount.Millionths, DecimalPlaces, money.Exponent(amount.Currency))
	if err != nil {
		cells.Fail(column, "it %v, %s", err, amount.Currency)
	}
	return money.Amount{Units: units, Currency: amount.Currency}
}

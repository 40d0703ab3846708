package adyen

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// A journalType is what the rows of one type mean. Those of a movement have a kind, and a direction for the shop.
type journalType struct {
	class     provider.RowClass
	kind      payment.MovementKind
	direction int64
}

func movement(kind payment.MovementKind, direction int64) journalType {
	return journalType{provider.RowMovement, kind, direction}
}

// The types are in lower case here. These mean the same in both reports.
var journalTypes = map[string]journalType{
	"capturefailed": movement(payment.MovementCapture, -1), "settledreversed": movement(payment.MovementCapture, -1),
	"refundfailed": movement(payment.MovementRefund, 1), "refundedreversed": movement(payment.MovementRefund, 1),
	"chargeback": movement(payment.MovementChargeback, -1), "secondchargeback": movement(payment.MovementChargeback, -1),
	"chargebackreversed": movement(payment.MovementChargeback, 1),

	"fee": {class: provider.RowFee}, "misccosts": {class: provider.RowFee}, "paymentcost": {class: provider.RowFee}, "invoicededuction": {class: provider.RowFee},
	"merchantpayout":    {class: provider.RowPayout},
	"depositcorrection": {class: provider.RowOther}, "reserveadjustment": {class: provider.RowOther},
	"balancetransfer": {class: provider.RowOther}, "manualcorrected": {class: provider.RowOther},
}

var settlementTypes = map[string]journalType{"settled": movement(payment.MovementCapture, 1), "refunded": movement(payment.MovementRefund, -1)}

// The accounting report has a row for each step of a capture or a refund. The first is the one that a webhook tells of.
var accountingTypes = map[string]journalType{
	"sentforsettle": movement(payment.MovementCapture, 1), "sentforrefund": movement(payment.MovementRefund, -1),
	"settled": {class: provider.RowOther}, "refunded": {class: provider.RowOther},
	"received": {class: provider.RowOther}, "authorised": {class: provider.RowOther}, "refused": {class: provider.RowOther},
	"error": {class: provider.RowOther}, "cancelled": {class: provider.RowOther}, "expired": {class: provider.RowOther},
}

// otherAccount is the type given to the rows of a merchant account that is not the endpoint's.
const otherAccount = "of another merchant account"

// zoneHours has the abbreviations that stand for one offset only. CST and IST, for example, do not.
var zoneHours = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SGT": 8, "HKT": 8, "JST": 9,
	"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}

func feeColumns(currency string) []string {
	return []string{"Commission " + currency, "Markup " + currency, "Scheme Fees " + currency, "Interchange " + currency}
}

func (a *adapter) reports() []provider.ReportFormat {
	common := []string{"Merchant Account", "Merchant Reference"}
	return []provider.ReportFormat{{
		Name:     "Adyen's settlement details report",
		Required: []string{"Psp Reference", "Type", "Creation Date", "TimeZone", "Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)"},
		Optional: slices.Concat(common, []string{"Net Currency", "Net Debit (NC)", "Net Credit (NC)"}, feeColumns("(NC)")),
		Read:     a.readSettlementRow,
	}, {
		Name:     "Adyen's payment accounting report",
		Required: []string{"Psp Reference", "Record Type", "Booking Date", "TimeZone", "Payment Currency", "Captured (PC)"},
		Optional: slices.Concat(common, feeColumns("(SC)"),
			[]string{"Main Currency", "Main Amount", "Settlement Currency", "Payable (SC)", "Processing Fee Currency", "Processing Fee (FC)"}),
		Read: a.readAccountingRow,
	}}
}

// readRow reads what both reports have. It also returns a movement's direction.
func (a *adapter) readRow(cells provider.ReportCells, typeColumn, dateColumn string, own map[string]journalType, zone *time.Location) (provider.ReportRow, int64) {
	cells.Require(typeColumn, dateColumn)
	if hours, known := zoneHours[strings.ToUpper(cells.Text("TimeZone"))]; known {
		zone = time.FixedZone("", hours*3600)
	} else if zone == nil {
		cells.Fail("TimeZone", "%.10q can mean several zones, or none; name the account's with --time-zone", cells.Text("TimeZone"))
	}
	row := provider.ReportRow{Type: cells.Text(typeColumn), At: cells.TimeIn(dateColumn, cmp.Or(zone, time.UTC))}
	name := strings.ToLower(row.Type)
	meaning := cmp.Or(own[name], journalTypes[name], journalType{class: provider.RowUnknown})
	if account := cells.Text("Merchant Account"); account != "" && len(a.settings.Accounts) > 0 && !slices.Contains(a.settings.Accounts, account) {
		row.Type, meaning = otherAccount, journalType{class: provider.RowOther}
	}
	if row.Class, row.Kind = meaning.class, meaning.kind; row.Class == provider.RowMovement {
		row.PaymentIDs, row.OrderID = []string{cells.ID("Psp Reference", payment.CheckID)}, cells.Text("Merchant Reference")
	}
	return row, meaning.direction
}

// sumOf adds some columns up. Their currency may be left out where they are all empty.
func sumOf(cells provider.ReportCells, currencyColumn string, columns ...string) (sum provider.Decimal) {
	for _, column := range columns {
		sum.Millionths += cells.Decimal(column)
	}
	if sum.Millionths != 0 || cells.Text(currencyColumn) != "" {
		sum.Currency = cells.Currency(currencyColumn)
	}
	return sum
}

func creditLessDebit(cells provider.ReportCells, currencyColumn, creditColumn, debitColumn string) provider.Decimal {
	amount := sumOf(cells, currencyColumn, creditColumn, debitColumn)
	amount.Millionths -= 2 * cells.Decimal(debitColumn)
	return amount
}

func (a *adapter) readSettlementRow(cells provider.ReportCells, zone *time.Location) provider.ReportRow {
	row, _ := a.readRow(cells, "Type", "Creation Date", settlementTypes, zone)
	row.Net = creditLessDebit(cells, "Net Currency", "Net Credit (NC)", "Net Debit (NC)")
	if row.Type == otherAccount {
		return row
	}
	row.Fees = []provider.Decimal{sumOf(cells, "Net Currency", feeColumns("(NC)")...)}
	if row.Class == provider.RowMovement {
		cells.Require("Gross Currency")
		row.Gross = provider.MinorUnits(cells, "Gross Credit (GC)", creditLessDebit(cells, "Gross Currency", "Gross Credit (GC)", "Gross Debit (GC)"))
	}
	return row
}

func (a *adapter) readAccountingRow(cells provider.ReportCells, zone *time.Location) provider.ReportRow {
	row, direction := a.readRow(cells, "Record Type", "Booking Date", accountingTypes, zone)
	if row.Type == otherAccount {
		return row
	}
	row.Fees = []provider.Decimal{sumOf(cells, "Processing Fee Currency", "Processing Fee (FC)")}
	if row.Class == provider.RowOther { // a later step repeats the first one's fees and net amount
		return row
	}
	row.Net = sumOf(cells, "Settlement Currency", "Payable (SC)")
	row.Fees = append(row.Fees, sumOf(cells, "Settlement Currency", feeColumns("(SC)")...))
	if row.Class != provider.RowMovement {
		return row
	}
	column, gross := "Captured (PC)", sumOf(cells, "Payment Currency", "Captured (PC)")
	if gross.Millionths == 0 && strings.HasPrefix(strings.ToLower(row.Type), "sentfor") { // on any other row the main amount is net of fees
		column, gross, row.MayBeConverted = "Main Amount", sumOf(cells, "Main Currency", "Main Amount"), true
	}
	if gross.Millionths == 0 {
		row.Gross.Units = direction
		return row
	}
	gross.Millionths = direction * max(gross.Millionths, -gross.Millionths)
	row.Gross = provider.MinorUnits(cells, column, gross)
	return row
}

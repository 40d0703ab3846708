package importer

import (
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	"github.com/tillwire/tillwire/internal/tool/disksort"
	"github.com/tillwire/tillwire/pkg/admin"
)

var columns = csvfile.Columns{
	Required: []string{"order_id", "amount", "currency"},
	Optional: []string{"source", "payment_id", "captured", "refunded", "paid_at", "partial_payments", "already_shipped"},
}

// checkHeader refuses a file that has only some of a payment's columns. Its paid orders would be taken for unpaid, and could ship again.
func checkHeader(file *csvfile.Reader) error {
	for _, present := range []string{"source", "payment_id", "captured", "refunded", "paid_at"} {
		for _, needed := range []string{"source", "payment_id", "captured"} {
			if file.Has(present) && !file.Has(needed) {
				return file.HeaderProblem(needed, "the header has no such column, which a file with "+present+" needs")
			}
		}
	}
	return nil
}

// A row is an order with one of its payments, or with none.
type row struct {
	line                     int
	orderID, currency        string
	amount                   int64
	partialPayments, shipped bool
	payment                  admin.ImportedPayment // its ID is empty if there is none
}

func readRow(cells *csvfile.Row) row {
	r := row{line: cells.Line, orderID: cells.ID("order_id", payment.CheckOrderID)}
	cells.Require("amount", "currency")
	r.amount, r.currency, r.partialPayments = cells.Amount("amount"), cells.Currency("currency"), cells.Flag("partial_payments")
	r.shipped = cells.Flag("already_shipped")
	p := admin.ImportedPayment{Captured: cells.Amount("captured"), Refunded: cells.Amount("refunded"), PaidAt: cells.Time("paid_at")}
	if cells.Text("payment_id") == "" && p.Captured == 0 && p.Refunded == 0 && p.PaidAt.IsZero() {
		return r
	}
	p.Source, p.ID = cells.ID("source", payment.CheckID), cells.ID("payment_id", payment.CheckID)
	cells.Require("captured")
	if p.Refunded > p.Captured {
		cells.Fail("refunded", "%d is more than the %d that was captured", p.Refunded, p.Captured)
	}
	r.payment = p
	return r
}

// Each row is sorted twice, so that the rows of one order meet, and those of one payment.
const (
	byOrder   = "o"
	byPayment = "p"
)

func (r row) addTo(add func(fields ...string)) {
	p, number := r.payment, disksort.Number
	var paidAt string
	if !p.PaidAt.IsZero() {
		paidAt = p.PaidAt.Format(time.RFC3339Nano)
	}
	add(byOrder, r.orderID, number(int64(r.line)), number(r.amount), r.currency, strconv.FormatBool(r.partialPayments),
		p.Source, p.ID, number(p.Captured), number(p.Refunded), paidAt, strconv.FormatBool(r.shipped))
	if p.ID != "" {
		add(byPayment, strings.ToLower(p.Source)+" "+p.ID, number(int64(r.line)), r.orderID)
	}
}

// sortedRow reads a record that [row.addTo] sorted by order.
func sortedRow(fields []string) row {
	number := disksort.ParseNumber
	r := row{
		orderID: fields[1], line: int(number(fields[2])), amount: number(fields[3]), currency: fields[4], partialPayments: fields[5] == "true",
		payment: admin.ImportedPayment{Source: fields[6], ID: fields[7], Captured: number(fields[8]), Refunded: number(fields[9])},
		shipped: fields[11] == "true",
	}
	if fields[10] != "" {
		r.payment.PaidAt, _ = time.Parse(time.RFC3339Nano, fields[10])
	}
	return r
}

// Package importer takes a shop's old orders from a CSV file to the admin API. It sorts the rows on disk, so that all of
// an order's payments go into one transaction wherever they are in the file.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/tool/csvfile"
	"github.com/tillwire/tillwire/internal/tool/disksort"
	"github.com/tillwire/tillwire/pkg/admin"
)

const maxPaymentsOfOrder = 100

// A File is an import file in which nothing is wrong.
type File struct {
	Contents
	sorted *disksort.Sorted
}

// Contents says what a file holds.
type Contents struct {
	Orders         int      `json:"orders"`
	Payments       int      `json:"payments"`
	Paid           int      `json:"paid"`        // orders that their payments cover
	PartlyPaid     int      `json:"partly_paid"` // orders with less captured than their amount, and more than nothing
	Unpaid         int      `json:"unpaid"`
	Currencies     []Sums   `json:"currencies"`
	IgnoredColumns []string `json:"ignored_columns"`
}

// Sums are those of the orders in one currency.
type Sums struct {
	Currency string `json:"currency"`
	Orders   int    `json:"orders"`
	Amount   int64  `json:"amount"`
	Captured int64  `json:"captured"`
	Refunded int64  `json:"refunded"`
}

// Read reads and checks a whole file. The caller closes the result.
func Read(ctx context.Context, text io.Reader) (*File, error) {
	rows, err := csvfile.Open(text, columns)
	if err == nil {
		err = checkHeader(rows)
	}
	if err != nil {
		return nil, err
	}
	var problems csvfile.Problems
	sorted, err := disksort.Sort(ctx, func(add func(...string)) error {
		return rows.Each(&problems, func(cells *csvfile.Row) {
			if r := readRow(cells); !cells.Failed() {
				r.addTo(add)
			}
		})
	})
	if err != nil {
		return nil, errors.Join(problems.Err(), err)
	}
	f := &File{Contents{Currencies: []Sums{}, IgnoredColumns: append([]string{}, rows.Ignored...)}, sorted}
	err = errors.Join(f.checkPayments(&problems), f.eachOrder(&problems, f.count))
	if err = errors.Join(problems.Err(), err); err != nil {
		f.Close()
		return nil, err
	}
	slices.SortFunc(f.Currencies, func(a, b Sums) int { return strings.Compare(a.Currency, b.Currency) })
	return f, nil
}

// Close deletes the sorted copy.
func (f *File) Close() { f.sorted.Close() }

// checkPayments finds the payments that are given to two orders.
func (f *File) checkPayments(problems *csvfile.Problems) error {
	var first []string
	return f.sorted.Each(func(fields []string) error {
		switch {
		case fields[0] != byPayment:
		case first == nil || first[1] != fields[1]:
			first = fields
		case first[3] != fields[3]:
			problems.Add(csvfile.Problem{
				Line: int(disksort.ParseNumber(fields[2])), Column: "payment_id",
				Text: fmt.Sprintf("line %d gives this payment to the order %s, and a payment counts for one order", disksort.ParseNumber(first[2]), first[3]),
			})
		}
		return nil
	})
}

// An order is all the rows of one order.
type order struct {
	admin.ImportedOrder
	line         int
	paymentLines []int
}

func (f *File) eachOrder(problems *csvfile.Problems, visit func(order) error) error {
	var o order
	err := f.sorted.Each(func(fields []string) error {
		if fields[0] != byOrder {
			return nil
		}
		r := sortedRow(fields)
		if r.orderID != o.ID {
			if o.ID != "" {
				if err := visit(o); err != nil {
					return err
				}
			}
			o = order{ImportedOrder: admin.ImportedOrder{ID: r.orderID, Amount: r.amount, Currency: r.currency}, line: r.line}
		}
		if column, problem := o.add(r); problem != "" {
			problems.Add(csvfile.Problem{Line: r.line, Column: column, Text: problem})
		}
		return nil
	})
	if err != nil || o.ID == "" {
		return err
	}
	return visit(o)
}

// add takes a row. One that repeats an earlier row counts once, as in an export with a row for each item.
func (o *order) add(r row) (column, problem string) {
	if r.partialPayments {
		o.PartialPayments = new(true)
	}
	o.Shipped = o.Shipped || r.shipped
	p := r.payment
	at := slices.IndexFunc(o.Payments, func(other admin.ImportedPayment) bool {
		return other.ID == p.ID && strings.EqualFold(other.Source, p.Source)
	})
	switch {
	case r.currency != o.Currency:
		return "currency", fmt.Sprintf("line %d has this order in %s", o.line, o.Currency)
	case r.amount != o.Amount:
		return "amount", fmt.Sprintf("line %d gives this order the amount %d; each of its rows must have the whole order's", o.line, o.Amount)
	case p.ID == "":
	case at >= 0 && (o.Payments[at].Captured != p.Captured || o.Payments[at].Refunded != p.Refunded):
		return "payment_id", fmt.Sprintf("line %d has this payment with other totals; give each payment one row", o.paymentLines[at])
	case at >= 0:
	case len(o.Payments) == maxPaymentsOfOrder:
		return "order_id", fmt.Sprintf("the order has more than %d payments", maxPaymentsOfOrder)
	default:
		o.Payments, o.paymentLines = append(o.Payments, p), append(o.paymentLines, r.line)
	}
	return "", ""
}

func (c *Contents) count(o order) error {
	at := slices.IndexFunc(c.Currencies, func(sums Sums) bool { return sums.Currency == o.Currency })
	if at < 0 {
		at, c.Currencies = len(c.Currencies), append(c.Currencies, Sums{Currency: o.Currency})
	}
	sums := &c.Currencies[at]
	var captured int64
	for _, p := range o.Payments {
		captured, sums.Refunded = captured+p.Captured, money.Add(sums.Refunded, p.Refunded)
	}
	sums.Orders, sums.Amount, sums.Captured = sums.Orders+1, money.Add(sums.Amount, o.Amount), money.Add(sums.Captured, captured)
	c.Orders, c.Payments = c.Orders+1, c.Payments+len(o.Payments)
	switch {
	case len(o.Payments) > 0 && captured >= o.Amount:
		c.Paid++
	case captured > 0:
		c.PartlyPaid++
	default:
		c.Unpaid++
	}
	return nil
}

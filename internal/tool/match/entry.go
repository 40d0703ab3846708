package match

import (
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/tool/disksort"
	"github.com/tillwire/tillwire/pkg/admin"
)

// An entry is a report's row about a payment, or a movement.
type entry struct {
	paymentID, otherID, orderID string
	line                        int // 0 for a movement
	kind                        payment.MovementKind
	amount                      int64
	currency                    string // empty if the report gives only the amount's sign
	mayBeConverted              bool
	at                          time.Time
	// undatedUntil is set for a movement of which only this is known: it came between at and then, as an imported refund did.
	undatedUntil time.Time
}

func entryOfRow(line int, row provider.ReportRow) entry {
	e := entry{line: line, kind: row.Kind, amount: row.Gross.Units, currency: row.Gross.Currency, mayBeConverted: row.MayBeConverted, at: row.At}
	if e.paymentID = row.PaymentIDs[0]; len(row.PaymentIDs) > 1 {
		e.otherID = row.PaymentIDs[1]
	}
	if payment.CheckOrderID(row.OrderID) == nil {
		e.orderID = row.OrderID
	}
	return e
}

func entryOfMovement(m admin.Movement) entry {
	e := entry{paymentID: m.PaymentID, kind: payment.MovementKind(m.Kind), amount: m.Amount, currency: m.Currency, at: m.BookedAt}
	if m.OccurredAt == nil && e.kind == payment.MovementRefund && m.RecordedAt.Sub(m.BookedAt) > maxBookingDelay {
		e.undatedUntil = m.RecordedAt
	}
	return e
}

func (e entry) fields() []string {
	return []string{
		e.paymentID, disksort.Number(int64(e.line)), e.otherID, e.orderID, string(e.kind),
		disksort.Number(e.amount), e.currency, strconv.FormatBool(e.mayBeConverted), disksort.Number(e.at.UnixMicro()),
	}
}

func entryOfFields(fields []string) entry {
	number := disksort.ParseNumber
	return entry{
		paymentID: fields[0], line: int(number(fields[1])), otherID: fields[2], orderID: fields[3], kind: payment.MovementKind(fields[4]),
		amount: number(fields[5]), currency: fields[6], mayBeConverted: fields[7] == "true", at: time.UnixMicro(number(fields[8])).UTC(),
	}
}

// A group is all the entries under one payment id.
type group struct {
	paymentID       string
	rows, movements []entry
}

func eachGroup(sorted *disksort.Sorted, visit func(group) error) error {
	var g group
	err := sorted.Each(func(fields []string) (err error) {
		e := entryOfFields(fields)
		if e.paymentID != g.paymentID {
			if g.paymentID != "" {
				err = visit(g)
			}
			g = group{paymentID: e.paymentID}
		}
		if e.line == 0 {
			g.movements = append(g.movements, e)
		} else {
			g.rows = append(g.rows, e)
		}
		return err
	})
	if err != nil || g.paymentID == "" {
		return err
	}
	return visit(g)
}

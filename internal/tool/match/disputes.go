package match

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/pkg/admin"
)

// compareDisputes goes by the payment's disputes. A provider takes the money when a dispute opens and gives it back if it is
// won, while a chargeback is a movement only once it is lost, which can be months later.
func (p Period) compareDisputes(rows, movements []entry, g group, record *admin.PaymentRecord, v *verdict) Difference {
	if len(rows) > 0 {
		var disputes []dispute
		if record != nil {
			for _, d := range record.Disputes {
				disputes = append(disputes, dispute{Item: d})
			}
		}
		return p.compareDisputeRows(within(rows, p), movements, disputes, v)
	}
	// The dispute opened after the capture. So its row is due in this report only if the capture's is.
	lost := within(movements, p.withoutEdges())
	capturedBefore := !slices.ContainsFunc(g.movements, func(m entry) bool { return m.kind == payment.MovementCapture && p.holds(m.at) })
	if capturedBefore || sumOf(lost).Amount == 0 {
		v.undecided = v.undecided || len(within(movements, p)) > 0
		return Difference{}
	}
	return differenceOf(nil, lost)
}

// A dispute has the rows that were found for it, which take and give its money in turn.
type dispute struct {
	admin.Item
	rows     []entry
	compared bool
}

func (p Period) compareDisputeRows(rows, movements []entry, disputes []dispute, v *verdict) Difference {
	disputes = slices.DeleteFunc(disputes, func(d dispute) bool { return d.Status == string(payment.StageInquiry) })
	slices.SortStableFunc(rows, func(a, b entry) int { return a.at.Compare(b.at) })
	var left, others []entry
	for _, row := range rows {
		taken := false
		for i := 0; i < len(disputes) && !taken; i++ {
			taken = disputes[i].take(row)
		}
		if !taken {
			left = append(left, row)
		}
	}
	for _, d := range disputes {
		if d.rows == nil && left != nil {
			others = append(others, entry{amount: -d.Amount, currency: d.Currency})
		} else if d.rows != nil && !d.endsAsItsRows(movements) {
			left, d.rows = append(left, d.rows[len(d.rows)-1]), d.rows[:len(d.rows)-1]
		}
		for range d.rows {
			v.match(d.compared)
		}
	}
	return differenceOf(left, others)
}

// take reports whether a row is the dispute's next.
func (d *dispute) take(row entry) bool {
	amount := d.Amount
	if row.amount < 0 {
		amount = -amount
	}
	agrees, compared := row.agrees(amount, d.Currency)
	if !agrees || d.rows != nil && d.rows[len(d.rows)-1].amount < 0 == (row.amount < 0) {
		return false
	}
	d.rows, d.compared = append(d.rows, row), compared
	return true
}

// endsAsItsRows reports whether Tillwire knows the outcome that the last row shows, or a later one. A first debit shows none.
func (d *dispute) endsAsItsRows(movements []entry) bool {
	last, won := d.rows[len(d.rows)-1], d.Status == string(payment.StageWon)
	turnedLater := slices.ContainsFunc(movements, func(m entry) bool { return m.at.After(last.at) && m.amount < 0 != (last.amount < 0) })
	return turnedLater || last.amount > 0 == won || last.amount < 0 && len(d.rows) == 1
}

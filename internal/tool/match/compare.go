package match

import (
	"cmp"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/pkg/admin"
)

const (
	// A provider can book a refund this long after the event that tells of it.
	maxBookingDelay = 3 * 24 * time.Hour
	// A movement this near an end of the period may have its row in the next report. A short period has a narrower edge.
	maxEdge = 10 * time.Minute
)

// A Period runs from one time to before another.
type Period struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

func (p Period) holds(at time.Time) bool { return !at.Before(p.Since) && at.Before(p.Until) }

func (p Period) widened(by time.Duration) Period { return Period{p.Since.Add(-by), p.Until.Add(by)} }

func (p Period) withoutEdges() Period { return p.widened(-min(maxEdge, p.Until.Sub(p.Since)/100)) }

// A verdict is what came of one payment's rows and movements.
type verdict struct {
	matched, notCompared int
	undecided            bool
	differences          []Difference
}

// compare holds a payment's rows against its movements. The record is nil if Tillwire has no such payment, or was not asked.
func (p Period) compare(g group, record *admin.PaymentRecord) (v verdict) {
	for _, kind := range payment.MovementKinds {
		otherKind := func(e entry) bool { return e.kind != kind }
		rows, movements := slices.DeleteFunc(slices.Clone(g.rows), otherKind), withoutCorrections(slices.DeleteFunc(slices.Clone(g.movements), otherKind))
		if len(rows)+len(movements) == 0 {
			continue
		}
		var d Difference
		if kind == payment.MovementChargeback {
			d = p.compareDisputes(rows, movements, g, record, &v)
		} else {
			d = p.compareSums(rows, movements, &v)
		}
		// A bank debit's row is from its start. Its movement is from its success, and it has none if it fails.
		if kind == payment.MovementCapture && record != nil && record.Delayed &&
			(d.Problem == MissingThere && record.CreatedAt.Before(p.Since) || d.Problem == MissingHere && record.Status == string(payment.StageFailed)) {
			d, v.undecided = Difference{}, true
		}
		if d.Problem == "" {
			continue
		}
		if d.PaymentID, d.Kind = g.paymentID, string(kind); record != nil {
			d.OrderID = record.OrderID
		}
		for _, row := range g.rows {
			d.OrderID = cmp.Or(d.OrderID, row.orderID)
		}
		v.differences = append(v.differences, d)
	}
	return v
}

// withoutCorrections drops each movement that was taken back on its own day, with its reversal, as after a move to another order.
func withoutCorrections(movements []entry) (kept []entry) {
	for _, m := range movements {
		if at := slices.IndexFunc(kept, func(k entry) bool { return k.amount == -m.amount && k.currency == m.currency && k.at.Equal(m.at) }); at >= 0 {
			kept = slices.Delete(kept, at, at+1)
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

// agrees reports whether a row can be of an amount, and whether that shows in the row.
func (e entry) agrees(amount int64, currency string) (agrees, compared bool) {
	if e.currency == "" || e.mayBeConverted && e.currency != currency {
		return e.amount < 0 == (amount < 0), false
	}
	return e.amount == amount && e.currency == currency, true
}

func (v *verdict) match(compared bool) {
	if v.matched++; !compared {
		v.notCompared++
	}
}

// compareSums pairs rows with movements of their amount, and compares the sums of what is left. One side may have as several
// entries what the other has as one: a running total joins refunds, and a partial capture is two rows.
func (p Period) compareSums(rows, movements []entry, v *verdict) Difference {
	var left []entry
	converted := len(movements) > 0 && !slices.ContainsFunc(rows, func(row entry) bool { return !row.mayBeConverted || row.currency == movements[0].currency })
	for _, row := range rows {
		nearest, compared := -1, false
		for i, m := range movements {
			distance := m.at.Sub(row.at).Abs()
			// Two refunds often have one amount, so an old one must not stand in for a new one that was missed.
			near := row.kind != payment.MovementRefund || distance <= maxBookingDelay || row.at.Before(m.undatedUntil)
			if agrees, shown := row.agrees(m.amount, m.currency); agrees && near && (nearest < 0 || distance < movements[nearest].at.Sub(row.at).Abs()) {
				nearest, compared = i, shown
			}
		}
		if nearest >= 0 {
			movements = slices.Delete(movements, nearest, nearest+1)
		}
		switch {
		case !p.holds(row.at):
		case nearest >= 0:
			v.match(compared)
		case converted && row.kind == payment.MovementCapture && row.amount < 0 && len(rows) > 1: // the part of a hold that was not captured
			v.match(false)
		default:
			left = append(left, row)
		}
	}
	movements = slices.DeleteFunc(movements, func(m entry) bool {
		undated := len(left) == 0 && !m.undatedUntil.IsZero()
		v.undecided = v.undecided || undated && p.holds(m.at)
		return undated
	})

	inside := within(movements, p)
	for _, period := range []Period{p, p.withoutEdges(), p.widened(maxBookingDelay)} {
		if here := within(movements, period); sumsAgree(left, here) {
			v.matched, v.undecided = v.matched+len(left), v.undecided || len(inside) > len(here)
			return Difference{}
		}
	}
	if len(inside) == 0 && len(left) == len(rows) { // a wrong amount, just across the edge
		inside = within(movements, p.widened(maxEdge))
	}
	return differenceOf(left, inside)
}

func within(entries []entry, p Period) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !p.holds(e.at) })
}

func sumsAgree(rows, movements []entry) bool {
	there, here := sumOf(rows), sumOf(movements)
	return there.Amount == here.Amount && (there.Amount == 0 || there.Currency == here.Currency)
}

func sumOf(entries []entry) (sum Sum) {
	for _, e := range entries {
		sum.Amount, sum.Currency = sum.Amount+e.amount, e.currency
	}
	return sum
}

func differenceOf(rows, movements []entry) (d Difference) {
	if len(movements) > 0 {
		d.Problem, d.Here, d.At = MissingThere, new(sumOf(movements)), movements[0].at
	}
	if len(rows) == 0 {
		return d
	}
	if d.Problem, d.Line, d.At = MissingHere, rows[0].line, rows[0].at; d.Here != nil {
		d.Problem = OtherAmount
	}
	if there := sumOf(rows); there.Currency != "" {
		d.There = &there
	}
	return d
}

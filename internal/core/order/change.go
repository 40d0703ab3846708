package order

import (
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// The types of change that are not named after the status entered.
const (
	TypePaid     = "order.paid"
	TypeRestored = "order.restored"
	TypeUpdated  = "order.updated"
)

// maxChangeIDs bounds the size of an order whose status keeps changing.
const maxChangeIDs = 100

// A Change is one row of an order's history, and one event for its consumers.
type Change struct {
	ID       string
	Type     string
	From, To Status
	Version  int64
	Sequence int64
	At       time.Time
	Ship     bool // it tells consumers to ship the order
}

// record moves the order to a status, which may be the one it has, and returns the change.
func (o *Order) record(to Status, sum *tally, now time.Time) Change {
	o.Version++
	o.Sequence = payment.NextRevision(o.Sequence, now)
	change := Change{Type: o.changeType(to), From: o.Status, To: to, Version: o.Version, Sequence: o.Sequence, At: now}
	change.ID = o.changeID(change, sum)
	o.Status, o.WasPaid = to, o.WasPaid || to == Paid
	return change
}

func (o *Order) changeType(to Status) string {
	switch {
	case to == o.Status, to == Paid && !o.WasPaid && o.Historical:
		return TypeUpdated
	case to == Paid && !o.WasPaid:
		return TypePaid
	case to == Paid, to == PartiallyRefunded && o.Status != Paid:
		return TypeRestored
	default:
		return "order." + string(to)
	}
}

// changeID depends on facts and not on clocks or counters, so that a change which is derived again after
// a restore keeps its id and consumers do not act on it twice.
func (o *Order) changeID(change Change, sum *tally) string {
	name := strings.TrimPrefix(change.Type, "order.")
	if change.Type == TypePaid {
		return o.ID + ":" + name
	}
	var facts fingerprint
	facts.total(o)
	facts.evidence(change.To, sum)
	facts.numbers(o.Terms.Cancellation)
	if change.Type == TypeUpdated {
		facts.numbers(change.Sequence) // amounts can return to what they once were, and a republished event must be new
		return o.ID + ":" + name + ":" + facts.String()
	}
	// An order can return to a status with the same totals, as when a dispute is won for the second time.
	for {
		suffix := name + ":" + facts.String()
		if !slices.Contains(o.ChangeIDs, suffix) {
			o.rememberChangeID(suffix)
			return o.ID + ":" + suffix
		}
		facts.texts("again")
	}
}

func (o *Order) rememberChangeID(suffix string) {
	o.ChangeIDs = append(o.ChangeIDs[max(len(o.ChangeIDs)+1-maxChangeIDs, 0):], suffix)
}

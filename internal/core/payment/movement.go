package payment

import (
	"cmp"
	"maps"
	"slices"
)

// MovementKind says which of a payment's totals a movement changes.
type MovementKind string

// The kinds of movement.
const (
	MovementCapture    MovementKind = "capture"
	MovementRefund     MovementKind = "refund"
	MovementChargeback MovementKind = "chargeback" // a dispute that was lost
)

// MovementKinds lists them.
var MovementKinds = []MovementKind{MovementCapture, MovementRefund, MovementChargeback}

// A Movement is one change of a payment's money, in the payment's own currency.
type Movement struct {
	Account
	Amount int64 // above 0 for money to the shop
	At     int64 // the provider's time, or 0
	Near   int64 // where that is unknown: an earlier time of the payment that may stand in for it, or 0
}

// An Account is what a payment's movements add up under. A payment that changes its order or its currency empties its
// accounts and fills others.
type Account struct {
	OrderID  string // empty while the payment has none
	Currency string
	Kind     MovementKind
}

// MovementsSince returns the movements that take the payment from an earlier state, which is nil if it is new, to this one.
func (p *Payment) MovementsSince(before *Payment) []Movement {
	if before == nil {
		return movementsBetween(nil, p.balances())
	}
	return movementsBetween(before.balances(), p.balances())
}

// MovementsBeyond returns what is missing from the payment's recorded movements, given their sum for each account.
func (p *Payment) MovementsBeyond(recorded []Movement) []Movement {
	before := make([]balance, len(recorded))
	for i, sum := range recorded {
		before[i] = balance{Account: sum.Account, total: sum.Amount * sum.Kind.sign()}
	}
	return movementsBetween(before, p.balances())
}

func (k MovementKind) sign() int64 {
	if k == MovementCapture {
		return 1
	}
	return -1
}

// A balance is one of a payment's totals. Only totals decide how much has moved, since events overlap. The facts say when.
type balance struct {
	Account
	total  int64
	of     *Payment // nil if only the total is known
	totals *Totals
}

func (p *Payment) balances() []balance {
	t := p.Totals("")
	if t.Currency == "" {
		return nil
	}
	of := func(kind MovementKind, total int64) balance {
		return balance{Account{p.OrderID, t.Currency, kind}, total, p, &t}
	}
	return []balance{of(MovementCapture, t.Captured), of(MovementRefund, t.Refunded), of(MovementChargeback, t.Lost)}
}

func movementsBetween(before, after []balance) (movements []Movement) {
	find := func(balances []balance, account Account) (balance, bool) {
		if at := slices.IndexFunc(balances, func(b balance) bool { return b.Account == account }); at >= 0 {
			return balances[at], true
		}
		return balance{Account: account}, false
	}
	for _, from := range before {
		if to, found := find(after, from.Account); !found {
			movements = append(movements, from.movementsTo(to)...)
		}
	}
	for _, to := range after {
		from, _ := find(before, to.Account)
		movements = append(movements, from.movementsTo(to)...)
	}
	return movements
}

// movementsTo splits the difference of two totals among the items that changed, so that two refunds which are learned
// together keep their own days. The latest item goes first, since an earlier one may have been in a running total already.
func (b balance) movementsTo(to balance) (movements []Movement) {
	left, direction := to.total-b.total, int64(1)
	if left == 0 {
		return nil
	} else if left < 0 {
		left, direction = -left, -1
	}
	changes := append(changedItems(b.items(), to.items()), b.restOfChangeTo(to, direction*left))
	for _, change := range changes {
		if size := min(change.amount*direction, left); size > 0 {
			movements = append(movements, Movement{to.Account, size * direction * to.Kind.sign(), change.at, change.near})
			left -= size
		}
	}
	slices.Reverse(movements)
	return movements
}

// An item is a single capture, refund or dispute. One that has failed or was won has the amount 0, and the time of that.
type item struct {
	id       string
	amount   int64
	at, near int64
}

func (b balance) items() (items []item) {
	if b.of == nil {
		return nil
	}
	add := func(fact Fact, counts bool) {
		if counts {
			items = append(items, item{id: fact.ID, amount: fact.Amount, at: fact.madeAt()})
		} else {
			items = append(items, item{id: fact.ID, at: fact.At})
		}
	}
	switch imported := b.of.Imported(); b.Kind {
	case MovementCapture:
		items = []item{{amount: imported.Captured, at: imported.Began}}
		for _, capture := range b.of.Facts.currentOfKind(KindCapture) {
			add(capture, capture.Stage == StageSucceeded)
		}
	case MovementRefund:
		items = []item{{amount: imported.Amount, near: imported.Began}}
		for _, refund := range b.totals.Refunds {
			add(refund, refund.Stage != StageFailed)
		}
	case MovementChargeback:
		for _, dispute := range b.totals.Disputes {
			add(dispute, dispute.Stage == StageLost)
		}
	}
	return items
}

// changedItems returns each item's change, the latest first. One that is gone is taken back on its own day: it was a mistake.
func changedItems(before, after []item) []item {
	changes := make(map[string]item, len(after))
	for _, old := range before {
		old.amount = -old.amount
		changes[old.id] = old
	}
	for _, current := range after {
		current.amount += changes[current.id].amount
		changes[current.id] = current
	}
	return slices.SortedFunc(maps.Values(changes), func(a, b item) int { return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(b.id, a.id)) })
}

// restOfChangeTo dates the part of a change that no item explains, which comes from a running total.
func (b balance) restOfChangeTo(to balance, amount int64) item {
	rest := b.beginning()
	switch {
	case b.total == 0:
		rest = to.beginning()
	case amount < 0 && b.Kind == MovementCapture && to.failedCaptures() > b.failedCaptures(): // an automatic one, whose failure is undated
		rest = item{}
	case to.reportedAt() > b.reportedAt():
		rest = item{at: to.reportedAt()}
	case amount > 0:
		rest = item{}
	}
	rest.amount = amount
	return rest
}

func (b balance) failedCaptures() int {
	return len(slices.DeleteFunc(b.items(), func(capture item) bool { return capture.id == "" || capture.amount > 0 }))
}

// beginning returns the time at which the running total first rose.
func (b balance) beginning() item {
	if b.of == nil || b.Kind != MovementCapture {
		return item{at: b.reportedAt()}
	}
	switch success, refunds := b.of.successTime(), b.of.Facts.current(KindRefundTotal, ""); {
	case success.Began != 0:
		return item{near: success.Began}
	case b.of.Facts.current(KindSuccessTime, "").Kind == "" && refunds.Amount > 0 && refunds.At == success.At:
		return item{} // an earlier version stored only the time of the latest event, which was a refund's
	default:
		return item{at: success.At}
	}
}

// reportedAt returns the time of the latest running total, or 0.
func (b balance) reportedAt() int64 {
	switch {
	case b.of == nil:
		return 0
	case b.Kind == MovementCapture:
		return b.totals.Attempt.At
	case b.Kind == MovementRefund:
		return b.of.Facts.current(KindRefundTotal, "").At
	default:
		return 0
	}
}

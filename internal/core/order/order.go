package order

import (
	"cmp"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// An Order is what payments are for. It is kept from the moment that anything names it, and exists, with
// a status, once it is registered.
type Order struct {
	ID        string
	Status    Status // empty until the order exists
	Amount    *int64 // nil if it has no total
	Currency  string
	Captured  int64
	Refunded  int64
	Version   int64 // 1 when it comes to exist, and one more with each Change
	Sequence  int64
	CreatedAt time.Time
	Internal
}

// Internal is the part of an order that only the rules read. Its column is orders.memory.
type Internal struct {
	Terms   Terms
	WasPaid bool
	// CancelledBy holds the payments that were cancelled while the order was. They cannot revive it.
	CancelledBy []payment.Key
	// Contested holds the payments that name this order but count for another.
	Contested []payment.Key
	Reviews   []Review   // the open ones
	Decisions []Decision // oldest first
	// ChangeIDs holds the ids of the latest changes that could recur, without the order's id, oldest first.
	ChangeIDs []string
	// Shipped says that a catch-up found signs of an order.paid, such as one without a seal. They prove no payment.
	Shipped bool
	// Blocked is the derived status that a catch-up did not let the order take without a review: see [Guard].
	Blocked Status
	// AwaitsShipping says that the order was paid, but refunded or disputed at once, so consumers were not told to ship it.
	AwaitsShipping bool
	// PaidAgain counts the times that the order became paid after it had shipped and was taken back.
	PaidAgain int
	// Adjusted and Lost are the sums of its adjustments and of its lost disputes, as consumers were last told.
	Adjusted, Lost int64
	// Historical says that the order is another system's to ship. It is never cleared.
	Historical bool
	// MayBeHistorical says that the facts do not tell, so the order is not paid without a review.
	MayBeHistorical bool
}

// A Snapshot is an order's status and money at one moment.
type Snapshot struct {
	Status   Status
	Currency string
	Captured int64
	Refunded int64
}

// Snapshot returns the order's status and money.
func (o *Order) Snapshot() Snapshot { return Snapshot{o.Status, o.Currency, o.Captured, o.Refunded} }

// Exists reports whether the order has a status.
func (o *Order) Exists() bool { return o.Status != "" }

// UpdatedAt returns the time of the order's latest change, or else of its creation. A sequence is a time.
func (o *Order) UpdatedAt() time.Time {
	return time.UnixMicro(max(o.Sequence, o.CreatedAt.UnixMicro())).UTC()
}

// Registered reports whether the shop has given the order a total.
func (o *Order) Registered() bool { return o.Exists() && o.Amount != nil }

// CancelledByShop reports whether the shop itself has cancelled the order, and no operator has overruled it.
func (o *Order) CancelledByShop() bool {
	return o.Terms.Cancellation != 0 &&
		!slices.ContainsFunc(o.Decisions, func(d Decision) bool { return d.Overrules == o.Terms.Cancellation })
}

// Clone returns a copy that later derivations of the order leave alone.
func (o *Order) Clone() *Order {
	clone := *o
	clone.CancelledBy, clone.Contested = slices.Clone(o.CancelledBy), slices.Clone(o.Contested)
	clone.Reviews, clone.Decisions = slices.Clone(o.Reviews), slices.Clone(o.Decisions)
	clone.ChangeIDs = slices.Clone(o.ChangeIDs)
	return &clone
}

// derive brings the order in line with its terms and its payments, which are sorted by key. With republish,
// it records a change even if there is none.
func (o *Order) derive(payments []*payment.Payment, policy Policy, republish bool, guard Guard, now time.Time) Derivation {
	before := *o
	o.adoptTerms(payments, policy, now)
	totals := o.totalsOf(payments)
	sum := o.tally(totals)

	var changes []Change
	if o.Exists() {
		o.markHistorical(payments, totals, policy)
		o.Captured, o.Refunded, o.Lost, o.Adjusted = sum.captured, sum.refunded, sum.lost, 0
		if o.Amount != nil {
			o.Adjusted = sum.total - *o.Amount
		}
		if o.loweringEndsPartialRefund(&before, &sum) {
			changes = append(changes, o.record(Paid, &sum, now))
		}
		changes = append(changes, o.moveTowards(o.target(&sum), guard, &sum, now)...)
		if len(changes) == 0 && (republish || before.Exists() && o.amountsDifferFrom(&before)) {
			changes = append(changes, o.record(o.Status, &sum, now))
		}
		o.decideShipping(&before, changes)
	}
	o.Reviews = o.findReviews(payments, totals, &sum)
	d := Derivation{
		Order:   o,
		From:    before.Snapshot(),
		Changes: changes,
		Opened:  reviewsNotIn(o.Reviews, before.Reviews),
		Closed:  reviewsNotIn(before.Reviews, o.Reviews),
	}
	if len(changes) > 0 {
		d.counted = checkpointKeys(totals)
	}
	return d
}

func (o *Order) totalsOf(payments []*payment.Payment) []payment.Totals {
	totals := make([]payment.Totals, len(payments))
	for i, p := range payments {
		totals[i] = p.Totals(o.Currency)
	}
	return totals
}

// adoptTerms makes the order exist if it now should, and takes its total from the latest terms or a renewal.
func (o *Order) adoptTerms(payments []*payment.Payment, policy Policy, now time.Time) {
	if o.Terms.Revision != 0 {
		o.Amount, o.Currency, o.CreatedAt = o.Terms.Amount, o.Terms.Currency, o.Terms.Since
	}
	for _, p := range payments {
		if renewal, _ := p.Renewal(); renewal.ID == o.ID && o.Terms.Amount == nil {
			o.Amount, o.Currency = new(renewal.Amount), renewal.Currency
		}
	}
	if o.Amount == nil && (o.Currency != "" || policy.CreateUnknownOrders) {
		o.Currency = cmp.Or(o.chosenCurrency(), currencyOf(payments), o.Currency)
	}
	if o.CreatedAt.IsZero() && o.Currency != "" {
		o.CreatedAt = now
	}
	if !o.Exists() && o.Currency != "" {
		o.Status, o.Version = Pending, 1
	}
}

// chosenCurrency returns the currency that an operator chose, by dismissing money in another. An earlier version's
// decision does not name it.
func (o *Order) chosenCurrency() string {
	for _, decision := range slices.Backward(o.Decisions) {
		if decision.Reason == CurrencyMismatch {
			return cmp.Or(decision.Currency, o.Currency)
		}
	}
	return ""
}

// currencyOf chooses the currency of an order that has no total. It is that of the first payment, by key, that keeps
// money, or else that captured some, or else that is authorized, or else of any. Arrival order plays no part.
func currencyOf(payments []*payment.Payment) (currency string) {
	best := 0
	for _, p := range payments {
		t := p.Totals("")
		rank := slices.Index([]bool{t.Kept() > 0, t.IsCaptured(), t.IsAuthorized(), true}, true)
		if t.Currency != "" && (currency == "" || rank < best) {
			currency, best = t.Currency, rank
		}
	}
	return currency
}

// target is the derived status. An order that the shop cancelled stays so unless money arrives.
func (o *Order) target(sum *tally) Status {
	status := sum.status()
	if o.CancelledByShop() && (status == Pending || status == Failed) {
		return Cancelled
	}
	return status
}

// loweringEndsPartialRefund reports whether an amendment has just made the refunds no more than the surplus. Unlike a
// refund that fails, that needs no review.
func (o *Order) loweringEndsPartialRefund(before *Order, sum *tally) bool {
	return o.Status == PartiallyRefunded && sum.status() == Paid &&
		before.Amount != nil && o.Amount != nil && *o.Amount < *before.Amount && sum.kept() < *before.Amount+o.Adjusted
}

// moveTowards makes the moves that the table allows, or that an operator decided on for these very facts.
func (o *Order) moveTowards(target Status, guard Guard, sum *tally, now time.Time) []Change {
	var changes []Change
	if o.CancelledByShop() && o.Status.Unpaid() && o.Status != Cancelled {
		changes = append(changes, o.record(Cancelled, sum, now))
	}
	o.block(target, guard, sum)
	accepted := false
	if len(o.Decisions) > 0 && o.Status != target {
		if decision := o.DecisionOn(o.forbiddenReview(target, sum).ID); decision != nil {
			// A dismissal leaves the order where it was. After a rebuild it has to get there first.
			target, accepted = decision.Status, decision.Action == Accept
		}
	}
	for o.Status != target {
		next := o.Status.stepTowards(target)
		if !accepted && (o.Blocked != "" || !o.mayMove(next, sum)) {
			break
		}
		changes, o.Blocked = append(changes, o.record(next, sum, now)), ""
	}
	o.rememberCancellations(sum)
	return changes
}

func (o *Order) mayMove(next Status, sum *tally) bool {
	if !o.Status.leadsTo(next) || o.awaitsRefundedPart(sum) || o.MayBeHistorical && next == Paid {
		return false
	}
	if o.Status != Cancelled {
		return true
	}
	others := slices.DeleteFunc(slices.Clone(sum.counted), func(p payment.Totals) bool {
		return slices.Contains(o.CancelledBy, p.Key)
	})
	without := o.tally(others)
	return !o.CancelledByShop() && Cancelled.stepTowards(without.status()) == next
}

// awaitsRefundedPart reports whether the order stays unpaid because a part of it was refunded. That limits a move and not
// the derived status, since a provider's later events can make a payment look later than it was.
func (o *Order) awaitsRefundedPart(sum *tally) bool {
	return o.Status.Unpaid() && !o.shipped() && !o.Historical && sum.restsOnRefundedPart()
}

func (o *Order) rememberCancellations(sum *tally) {
	if o.Status != Cancelled {
		o.CancelledBy = nil
		return
	}
	for _, p := range sum.counted {
		if p.Stage == payment.StageCancelled {
			o.CancelledBy = withKey(o.CancelledBy, p.Key)
		}
	}
}

func (o *Order) amountsDifferFrom(before *Order) bool {
	sameTotal := o.Amount == before.Amount || o.Amount != nil && before.Amount != nil && *o.Amount == *before.Amount
	return !sameTotal || o.Snapshot() != before.Snapshot() || o.Adjusted != before.Adjusted || o.Lost != before.Lost
}

// withKey adds a key to a sorted set.
func withKey(set []payment.Key, key payment.Key) []payment.Key {
	at, found := slices.BinarySearchFunc(set, key, payment.Key.Compare)
	if found {
		return set
	}
	return slices.Insert(set, at, key)
}

func withoutKey(set []payment.Key, key payment.Key) []payment.Key {
	return slices.DeleteFunc(set, func(member payment.Key) bool { return member == key })
}

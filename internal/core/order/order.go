package order

import (
	"slices"
	"time"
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
	Memory
}

// Memory is what an order must remember beyond its payments and its visible state.
type Memory struct {
	Terms   Terms `json:"terms,omitzero"`
	WasPaid bool  `json:"was_paid,omitempty"`
	// CancelledBy holds the payments that stood as cancelled while the order did. They cannot revive it.
	CancelledBy []PaymentKey `json:"cancelled_by,omitempty"`
	// Contested holds the payments that name this order but count for another.
	Contested []PaymentKey `json:"contested,omitempty"`
	Reviews   []Review     `json:"reviews,omitempty"`   // the open ones
	Decisions []Decision   `json:"decisions,omitempty"` // oldest first
}

// A Position is an order's status and money at one moment.
type Position struct {
	Status   Status `json:"status"`
	Currency string `json:"currency"`
	Captured int64  `json:"captured"`
	Refunded int64  `json:"refunded"`
}

// Position returns where the order stands.
func (o *Order) Position() Position { return Position{o.Status, o.Currency, o.Captured, o.Refunded} }

// Exists reports whether the order has a status.
func (o *Order) Exists() bool { return o.Status != "" }

// Registered reports whether the shop has given the order a total.
func (o *Order) Registered() bool { return o.Exists() && o.Amount != nil }

// GivenUp reports whether the shop itself has cancelled the order, and no operator has overruled it.
func (o *Order) GivenUp() bool {
	return o.Terms.Cancellation != 0 &&
		!slices.ContainsFunc(o.Decisions, func(d Decision) bool { return d.Overrules == o.Terms.Cancellation })
}

// settle brings the order in line with its terms and payments, which are sorted by key. To restate it
// is to record a change even if there is none.
func (o *Order) settle(payments []*Payment, policy Policy, restate bool, now time.Time) Settlement {
	before := *o
	o.adoptTerms(payments, policy, now)
	standings := make([]Standing, len(payments))
	for i, payment := range payments {
		standings[i] = payment.Standing(o.Currency)
	}

	reviews := o.conflictReviews(payments, standings)
	var changes []Change
	if o.Exists() {
		sum := o.tally(standings)
		o.Captured, o.Refunded = sum.captured, sum.refunded
		target := o.target(&sum)
		changes = o.moveTowards(target, &sum, now)
		if len(changes) == 0 && (restate || before.Exists() && o.amountsDifferFrom(&before)) {
			changes = append(changes, o.record(o.Status, &sum, now))
		}
		reviews = slices.Concat(reviews, o.moneyReviews(target, &sum), o.stuckReviews(payments))
	} else {
		reviews = append(reviews, o.unknownOrderReviews(standings)...)
	}

	reviews = slices.DeleteFunc(reviews, func(review Review) bool { return o.DecisionOn(review.ID) != nil })
	o.Reviews = reviews
	return Settlement{
		Order:   o,
		From:    before.Position(),
		Changes: changes,
		Opened:  reviewsNotIn(reviews, before.Reviews),
		Closed:  reviewsNotIn(before.Reviews, reviews),
	}
}

// adoptTerms makes the order exist if it now should, and takes its total from the latest terms.
func (o *Order) adoptTerms(payments []*Payment, policy Policy, now time.Time) {
	switch {
	case o.Terms.Revision != 0:
		o.Amount, o.Currency, o.CreatedAt = o.Terms.Amount, o.Terms.Currency, o.Terms.Since
	case policy.CreateUnknownOrders && !o.Exists():
		for _, payment := range payments {
			if currency := payment.Standing("").Currency; currency != "" {
				o.Currency, o.CreatedAt = currency, now
				break
			}
		}
	}
	if !o.Exists() && o.Currency != "" {
		o.Status, o.Version = Pending, 1
	}
}

func (o *Order) tally(payments []Standing) tally {
	sum := newTally(payments, o.Amount, o.Currency)
	for _, decision := range o.Decisions {
		if decision.Enough != nil && decision.Enough.Of == sum.total && decision.Enough.Currency == o.Currency {
			sum.settleFor(decision.Enough.Amount)
		}
	}
	return sum
}

// target is the derived status. For an order that the shop gave up, only money has a say.
func (o *Order) target(sum *tally) Status {
	status := sum.status()
	if o.GivenUp() && (status == Pending || status == Failed) {
		return Cancelled
	}
	return status
}

// moveTowards makes the moves that the table allows, or that an operator decided on for these very facts.
func (o *Order) moveTowards(target Status, sum *tally, now time.Time) []Change {
	var changes []Change
	if o.GivenUp() && o.Status.Unpaid() && o.Status != Cancelled {
		changes = append(changes, o.record(Cancelled, sum, now))
	}
	accepted := false
	if len(o.Decisions) > 0 && o.Status != target {
		if decision := o.DecisionOn(o.forbiddenReview(target, sum).ID); decision != nil {
			// A dismissal leaves the order where it was. After a rebuild it has to get there first.
			target, accepted = decision.Status, decision.Action == Accept
		}
	}
	for o.Status != target {
		next := o.Status.stepTowards(target)
		if !accepted && !o.mayMove(next, sum) {
			break
		}
		changes = append(changes, o.record(next, sum, now))
	}
	o.rememberCancellations(sum)
	return changes
}

func (o *Order) mayMove(next Status, sum *tally) bool {
	if !o.Status.leadsTo(next) {
		return false
	}
	if o.Status != Cancelled {
		return true
	}
	others := slices.DeleteFunc(slices.Clone(sum.counted), func(payment Standing) bool {
		return slices.Contains(o.CancelledBy, payment.Key)
	})
	without := o.tally(others)
	return !o.GivenUp() && Cancelled.stepTowards(without.status()) == next
}

func (o *Order) rememberCancellations(sum *tally) {
	if o.Status != Cancelled {
		o.CancelledBy = nil
		return
	}
	for _, payment := range sum.counted {
		if payment.Stage == StageCancelled {
			o.CancelledBy = withKey(o.CancelledBy, payment.Key)
		}
	}
}

func (o *Order) amountsDifferFrom(before *Order) bool {
	sameTotal := o.Amount == before.Amount || o.Amount != nil && before.Amount != nil && *o.Amount == *before.Amount
	return !sameTotal || o.Position() != before.Position()
}

// withKey adds a key to a sorted set.
func withKey(set []PaymentKey, key PaymentKey) []PaymentKey {
	at, found := slices.BinarySearchFunc(set, key, PaymentKey.Compare)
	if found {
		return set
	}
	return slices.Insert(set, at, key)
}

func withoutKey(set []PaymentKey, key PaymentKey) []PaymentKey {
	return slices.DeleteFunc(set, func(member PaymentKey) bool { return member == key })
}

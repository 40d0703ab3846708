package order

import (
	"errors"
	"slices"
	"time"
)

// MaxAmendments bounds an order's terms, which each of its status events carries.
const MaxAmendments = 50

// Why an amendment is refused.
var (
	ErrNoTotal           = errors.New("the order has no total to amend; register it")
	ErrTooManyAmendments = errors.New("the order has been amended 50 times, which is the limit")
)

// An Amendment is a change of an order's amount that is allowed after payment too.
type Amendment struct {
	Author
	At       time.Time
	From, To int64
	// Cover is set if the payments covered the order at the time. It is stored, so that the order stays covered in
	// whatever order a catch-up reads its events.
	Cover *Cover
}

// A Cover says that an approved amount was enough for what was needed. What is approved beyond it is a top-up, also if
// it came before the amendment.
type Cover struct{ Needed, Approved int64 }

// Amend returns the terms under which an order has a new amount, or nil if it has that amount already.
func (v *View) Amend(orderID string, amount int64, author Author, now time.Time) (*Terms, error) {
	o := v.Order(orderID)
	switch {
	case !o.Exists():
		return nil, ErrNoSuchOrder
	case o.Amount == nil:
		return nil, ErrNoTotal
	case *o.Amount == amount:
		return nil, nil
	case v.Reserved(orderID, now):
		return nil, ErrReserved
	case len(o.Terms.Amendments) >= MaxAmendments:
		return nil, ErrTooManyAmendments
	}
	amendment := Amendment{Author: author, At: now, From: *o.Amount, To: amount}
	if sum := o.tally(o.totalsOf(v.PaymentsOf(orderID))); sum.covered() {
		amendment.Cover = &Cover{Needed: sum.needed, Approved: sum.approved - max(sum.kept()-sum.needed, 0)}
	}
	terms := o.nextTerms(now)
	terms.Amount, terms.Amendments = &amount, append(slices.Clip(terms.Amendments), amendment)
	return terms, nil
}

// amountsAsked holds the amounts that an order's payments may have been for.
type amountsAsked struct {
	first  []int64 // those from before it was covered, the likeliest first
	later  []int64 // those from afterwards
	raises []int64 // the steps up among the later ones, each of which a top-up may pay
}

func (t *Terms) amountsAsked(present int64) (asked amountsAsked) {
	covered := slices.IndexFunc(t.Amendments, func(a Amendment) bool { return a.Cover != nil })
	if covered < 0 {
		covered, asked.first = len(t.Amendments), []int64{present}
	} else {
		asked.first = []int64{t.Amendments[covered].From}
	}
	for _, a := range slices.Backward(t.Amendments[:covered]) {
		asked.first = append(asked.first, a.From)
	}
	for _, a := range t.Amendments[covered:] {
		asked.later = append(asked.later, a.To)
		if a.To > a.From {
			asked.raises = append(asked.raises, a.To-a.From)
		}
	}
	return asked
}

// lastCover returns that of the latest amendment which has one, or nil.
func (t *Terms) lastCover() *Cover {
	for _, a := range slices.Backward(t.Amendments) {
		if a.Cover != nil {
			return a.Cover
		}
	}
	return nil
}

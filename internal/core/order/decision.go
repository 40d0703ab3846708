package order

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// Action is what an operator decided.
type Action string

// The actions.
const (
	Accept  Action = "accept"  // make the forbidden move, or take the short amount as enough
	Dismiss Action = "dismiss" // leave the order as it is
	Attach  Action = "attach"  // count a payment for this order
)

// Why a decision is refused.
var (
	ErrReviewClosed    = errors.New("the review is no longer open: it was decided, or its facts have changed")
	ErrNothingToAccept = errors.New("only a forbidden_transition or an underpaid review can be accepted")
	ErrPaymentPlaced   = errors.New("the payment already counts for a registered order")
	ErrNoSuchPayment   = errors.New("no such payment")
)

// An Author says who made a decision, and why.
type Author struct {
	By   string `json:"by"`
	Note string `json:"note,omitempty"`
}

// A Decision is a fact like any other: it applies whenever its review is derived, so it survives a rebuild
// in any order.
type Decision struct {
	Author
	At     time.Time `json:"at"`
	Action Action    `json:"action"`
	Review string    `json:"review,omitempty"`
	Reason Reason    `json:"reason,omitempty"`

	Status    Status      `json:"status,omitempty"`    // where the order is to stand, after a forbidden transition
	Overrules int64       `json:"overrules,omitempty"` // the shop's cancellation that the accepted move ends
	Enough    *Enough     `json:"enough,omitempty"`
	Payment   *PaymentKey `json:"payment,omitempty"` // the one attached
}

// Enough is a short amount that was accepted for a total.
type Enough struct {
	Amount   int64  `json:"amount"`
	Of       int64  `json:"of"`
	Currency string `json:"currency"`
}

// Subject names what was decided on.
func (d Decision) Subject() string {
	if d.Payment != nil {
		return d.Payment.Source + "/" + d.Payment.ID
	}
	return d.Review
}

func compareDecisions(a, b Decision) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Subject(), b.Subject()))
}

// DecisionOn returns the latest decision on a review, or nil.
func (o *Order) DecisionOn(reviewID string) *Decision {
	for i, decision := range slices.Backward(o.Decisions) {
		if decision.Review == reviewID {
			return &o.Decisions[i]
		}
	}
	return nil
}

// OpenReview returns one of the order's open reviews. Since a review's id follows from its facts, one that
// an operator saw before they changed is not among them.
func (o *Order) OpenReview(id string) (Review, error) {
	at := slices.IndexFunc(o.Reviews, func(review Review) bool { return review.ID == id })
	if at < 0 {
		return Review{}, ErrReviewClosed
	}
	return o.Reviews[at], nil
}

// Resolve returns the decision to accept or dismiss an open review.
func (o *Order) Resolve(reviewID string, action Action, author Author, now time.Time) (Decision, error) {
	review, err := o.OpenReview(reviewID)
	if err != nil {
		return Decision{}, err
	}
	decision := Decision{Author: author, At: now, Action: action, Review: review.ID, Reason: review.Reason}
	switch {
	case review.Reason == ForbiddenTransition && action == Accept:
		if decision.Status = review.Proposed; o.GivenUp() {
			decision.Overrules = o.Terms.Cancellation
		}
	case review.Reason == ForbiddenTransition:
		decision.Status = o.Status
	case review.Reason == Underpaid && action == Accept:
		decision.Enough = &Enough{Amount: review.Approved, Of: *o.Amount, Currency: o.Currency}
	case action == Accept:
		return Decision{}, ErrNothingToAccept
	}
	return decision, nil
}

// Attach returns the report and the decision that make a payment count for an order. Only money that has
// no registered order can move: taking it from one would undo what that order's consumers were told.
func (b *Book) Attach(key PaymentKey, orderID string, author Author, now time.Time) (Report, Decision, error) {
	payment := b.Payment(key)
	switch {
	case len(payment.Facts) == 0:
		return Report{}, Decision{}, ErrNoSuchPayment
	case !b.Order(orderID).Exists():
		return Report{}, Decision{}, ErrNoSuchOrder
	case payment.Owner != "" && b.Order(payment.Owner).Exists():
		return Report{}, Decision{}, ErrPaymentPlaced
	}
	word := Fact{Kind: Assignment, ID: orderID, At: Next(payment.assignment().At, now)}
	return Report{Payment: payment.Key.ID, Facts: []Fact{word}}, Decision{Author: author, At: now, Action: Attach, Payment: new(payment.Key)}, nil
}

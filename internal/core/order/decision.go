package order

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Action is what an operator decided.
type Action string

// The actions.
const (
	Accept  Action = "accept"  // make the forbidden move, or take the short amount as enough
	Dismiss Action = "dismiss" // leave the order as it is
	Attach  Action = "attach"  // count a payment for this order
	Detach  Action = "detach"  // the other side of an attachment: the payment no longer counts for this order
)

// Past returns the action's past tense.
func (a Action) Past() string { return string(a) + "ed" }

// Why a decision is refused.
var (
	ErrReviewClosed    = errors.New("the review is no longer open: it was decided, or its facts have changed")
	ErrNothingToAccept = errors.New("only a forbidden_transition or an underpaid review can be accepted")
	ErrPaymentPlaced   = errors.New("the payment already counts for a registered order; say that it is to be moved")
	ErrNoSuchPayment   = errors.New("no such payment")
)

// A DecidedError is [ErrReviewClosed] for a review that an operator has decided.
type DecidedError struct {
	Decision Decision
	Repeat   bool // it is the very decision that was asked for again
}

func (e DecidedError) Error() string {
	did := e.Decision.Action.Past() + " it"
	if e.Decision.Action == Detach {
		did = "attached its money to order " + e.Decision.OtherOrder
	}
	return fmt.Sprintf("the review is no longer open: %s %s at %s", e.Decision.By, did, e.Decision.At.UTC().Format(time.RFC3339))
}

func (DecidedError) Unwrap() error { return ErrReviewClosed }

// An Author says who made a decision, and why.
type Author struct {
	By   string
	Note string
}

// A Decision is stored with its order and applies whenever its review is derived, so a rebuild from the topic
// gives the same result in any order.
type Decision struct {
	Author
	At     time.Time
	Action Action
	Review string
	Reason Reason

	Status    Status // the status that the order is to have, after a forbidden transition
	Overrules int64  // the shop's cancellation that the accepted move ends
	Shortfall *AcceptedShortfall
	Currency  string       // the one that counts, for an order without a total whose other money was dismissed
	Payment   *payment.Key // the one attached or detached
	// OtherOrder is the order that an attached payment came from, if any, or that a detached one went to.
	OtherOrder string
}

// AcceptedShortfall is a short amount that was accepted for a total.
type AcceptedShortfall struct {
	Amount   int64
	Of       int64
	Currency string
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
	if at >= 0 {
		return o.Reviews[at], nil
	}
	if earlier := o.DecisionOn(id); earlier != nil {
		return Review{}, DecidedError{Decision: *earlier}
	}
	return Review{}, ErrReviewClosed
}

// Resolve returns the decision to accept or dismiss an open review.
func (o *Order) Resolve(reviewID string, action Action, author Author, now time.Time) (Decision, error) {
	review, err := o.OpenReview(reviewID)
	if earlier, decided := errors.AsType[DecidedError](err); decided {
		earlier.Repeat = earlier.Decision.Action == action
		return Decision{}, earlier
	} else if err != nil {
		return Decision{}, err
	}
	decision := Decision{Author: author, At: now, Action: action, Review: review.ID, Reason: review.Reason}
	switch {
	case review.Reason == ForbiddenTransition && action == Accept:
		decision.Status = review.Proposed
		if o.CancelledByShop() {
			decision.Overrules = o.Terms.Cancellation
		}
	case review.Reason == ForbiddenTransition:
		decision.Status = o.Status
	case review.Reason == Underpaid && action == Accept:
		decision.Shortfall = &AcceptedShortfall{Amount: review.Approved, Of: *o.Amount, Currency: o.Currency}
	case action == Accept:
		return Decision{}, ErrNothingToAccept
	case review.Reason == CurrencyMismatch && o.Amount == nil:
		decision.Currency = o.Currency
	}
	return decision, nil
}

// An Attachment makes a payment count for an order.
type Attachment struct {
	Report   payment.Report
	Decision Decision
	// Detachment is for the order that loses the payment, if the decision names one.
	Detachment Decision
}

// Attach returns an attachment. Taking money from a registered order undoes what that order's consumers were told, so
// the operator must ask to move it.
func (v *View) Attach(key payment.Key, orderID string, move bool, author Author, now time.Time) (a Attachment, err error) {
	p := v.Payment(key)
	from := v.Order(p.OrderID)
	switch {
	case len(p.Facts) == 0:
		return a, ErrNoSuchPayment
	case !v.Order(orderID).Exists():
		return a, ErrNoSuchOrder
	case from.Exists() && !move:
		return a, ErrPaymentPlaced
	}
	a.Report = payment.Report{Payment: p.Key.ID, Facts: p.Assignment(orderID, now)}
	a.Decision = Decision{Author: author, At: now, Action: Attach, Payment: new(p.Key), OtherOrder: from.ID}
	a.Detachment = Decision{Author: author, At: now, Action: Detach, Payment: new(p.Key), OtherOrder: orderID}
	if !from.Exists() {
		a.Detachment.Reason = UnknownOrder
		// The review's id follows from the payments that moved money, so taking one of those decides it.
		at := slices.IndexFunc(from.Reviews, func(review Review) bool { return review.Reason == UnknownOrder })
		if at >= 0 && new(p.Totals("")).MovedMoney() {
			a.Detachment.Review = from.Reviews[at].ID
		}
	}
	return a, nil
}

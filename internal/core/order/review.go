package order

import (
	"fmt"
	"slices"
)

// Reason is why an order needs a person.
type Reason string

// The reasons for a review.
const (
	ForbiddenTransition Reason = "forbidden_transition"
	Underpaid           Reason = "underpaid"
	Overpaid            Reason = "overpaid"
	CurrencyMismatch    Reason = "currency_mismatch"
	UnknownOrder        Reason = "unknown_order"
	Conflict            Reason = "conflict"
	Stuck               Reason = "stuck"
)

// Reasons lists every reason.
var Reasons = []Reason{ForbiddenTransition, Underpaid, Overpaid, CurrencyMismatch, UnknownOrder, Conflict, Stuck}

// A Review is derived like the status: it is open for as long as its cause holds. Its ID follows from the
// facts behind it, so when they change it closes and another opens.
type Review struct {
	ID       string `json:"id"`
	Reason   Reason `json:"reason"`
	Proposed Status `json:"proposed,omitempty"`
	Approved int64  `json:"approved,omitempty"` // of an underpaid order
	Detail   string `json:"detail"`             // the cause in plain words; amounts are in minor units
}

// IfAccepted says in plain words what accepting the review would do, or nothing if it can only be dismissed.
func (r Review) IfAccepted() string {
	switch r.Reason {
	case ForbiddenTransition:
		return fmt.Sprintf("the order becomes %s, and its consumers are told", r.Proposed)
	case Underpaid:
		return "what was approved is taken as enough, for good: the order is paid once it is captured, and may then ship"
	default:
		return ""
	}
}

func (o *Order) review(reason Reason, cause fingerprint, detail string) Review {
	cause.texts(o.ID, string(reason))
	return Review{ID: "rev_" + cause.String(), Reason: reason, Detail: detail}
}

// moneyReviews finds where the order's status, its total and its money disagree.
func (o *Order) moneyReviews(target Status, sum *tally) []Review {
	var reviews []Review
	causedBy := func(payments []Standing) (cause fingerprint) {
		cause.total(o)
		cause.money(payments)
		return cause
	}

	if o.Status != target {
		reviews = append(reviews, o.forbiddenReview(target, sum))
	}
	if !sum.covered() && (sum.kept() > 0 || sum.held > 0) && sum.promised() < sum.due {
		review := o.review(Underpaid, causedBy(sum.counted), fmt.Sprintf("only %d of the total of %d was approved", sum.promised(), sum.total))
		review.Approved = sum.promised()
		reviews = append(reviews, review)
	}
	if sum.kept() > sum.total {
		reviews = append(reviews, o.review(Overpaid, causedBy(sum.counted),
			fmt.Sprintf("%d is kept for a total of %d", sum.kept(), sum.total)))
	}
	if payment := firstKeepingMoney(sum.foreign); payment != nil {
		reviews = append(reviews, o.review(CurrencyMismatch, causedBy(sum.foreign),
			fmt.Sprintf("payment %s is in %s and the order in %s", payment.Key.ID, payment.Currency, o.Currency)))
	}
	return reviews
}

// forbiddenReview's id leaves out where the order stands, which depends on the order of arrival.
func (o *Order) forbiddenReview(target Status, sum *tally) Review {
	var cause fingerprint
	cause.total(o)
	cause.evidence(target, sum)
	cause.texts(string(target))
	cause.numbers(o.Terms.Cancellation)
	review := o.review(ForbiddenTransition, cause, o.whyForbidden(target))
	review.Proposed = target
	return review
}

func (o *Order) whyForbidden(target Status) string {
	switch {
	case o.Status == Cancelled && o.GivenUp():
		return fmt.Sprintf("the payments say %s, but the shop cancelled the order", target)
	case o.Status == Cancelled && target != Pending:
		return fmt.Sprintf("the payments say %s, but through a payment that was cancelled", target)
	default:
		return fmt.Sprintf("the payments say %s, but an order cannot go there from %s", target, o.Status)
	}
}

func (o *Order) unknownOrderReviews(payments []Standing) []Review {
	payment := firstKeepingMoney(payments)
	if payment == nil {
		return nil
	}
	var cause fingerprint
	cause.money(payments)
	return []Review{o.review(UnknownOrder, cause,
		fmt.Sprintf("payment %s is for an order that is not registered", payment.Key.ID))}
}

func (o *Order) stuckReviews(payments []*Payment) []Review {
	var reviews []Review
	for _, payment := range payments {
		what := fmt.Sprintf("has stood as %s for too long, and its provider has not settled it", payment.Told())
		switch {
		case !payment.MarkedUnsettled():
			continue
		case payment.AwaitsConfirmation():
			what = fmt.Sprintf("is %s by its webhooks, but its provider's API does not confirm that", payment.Told())
		case !o.Status.Unpaid() || payment.Told() == StageSucceeded:
			continue
		}
		var cause fingerprint
		cause.texts(payment.Key.Source, payment.Key.ID, string(payment.Told()))
		reviews = append(reviews, o.review(Stuck, cause, "payment "+payment.Key.ID+" "+what))
	}
	return reviews
}

// conflictReviews finds payments whose facts cannot all be true. Standings and payments run in parallel.
func (o *Order) conflictReviews(payments []*Payment, standings []Standing) []Review {
	var reviews []Review
	conflict := func(key PaymentKey, cause fingerprint, what string) {
		cause.texts(key.Source, key.ID)
		reviews = append(reviews, o.review(Conflict, cause, "payment "+key.ID+" "+what))
	}
	for i, payment := range payments {
		standing := &standings[i]
		var cause fingerprint
		switch {
		case standing.Refunded > standing.Captured:
			cause.payment(standing)
			conflict(payment.Key, cause, fmt.Sprintf("has %d refunded of %d captured", standing.Refunded, standing.Captured))
		case standing.mixedCurrency:
			cause.payment(standing)
			conflict(payment.Key, cause, "has a refund, capture or dispute in another currency, which is not counted")
		}
		if standing.strayRuling {
			var cause fingerprint
			cause.texts(string(Ruling))
			cause.payment(standing)
			conflict(payment.Key, cause, "has several disputes, and a ruling that does not say which it is on")
		}
		if payment.Doubted() {
			var cause fingerprint
			cause.texts(string(Doubt))
			conflict(payment.Key, cause, "succeeded, but a later word, which is not signed, says that it failed")
		}
		if payment.contested() {
			var cause fingerprint
			cause.texts(payment.Orders()...)
			conflict(payment.Key, cause, "counts for this order, but names another too")
		}
	}
	for _, key := range o.Contested {
		conflict(key, fingerprint{}, "names this order, but counts for another that it named first")
	}
	return reviews
}

func firstKeepingMoney(payments []Standing) *Standing {
	for i := range payments {
		if payments[i].Kept() > 0 {
			return &payments[i]
		}
	}
	return nil
}

func reviewsNotIn(reviews, others []Review) []Review {
	known := make(map[string]bool, len(others))
	for _, other := range others {
		known[other.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(reviews), func(review Review) bool { return known[review.ID] })
}

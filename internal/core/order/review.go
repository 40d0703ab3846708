package order

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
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
	ID       string
	Reason   Reason
	Proposed Status // of a forbidden transition
	Approved int64  // of an underpaid order
	Detail   string // the cause as text, with amounts in minor units
	Cause    Cause  // zero on a review that was read from the store: see [Order.CauseOf]
}

// IfAccepted says what accepting the review would do, or nothing if it can only be dismissed.
func (r Review) IfAccepted() string {
	switch r.Reason {
	case ForbiddenTransition:
		return fmt.Sprintf("the order becomes %s, and its consumers are told", r.Proposed)
	case Underpaid:
		return "what was approved is taken as enough, for good: an order whose money is captured may then be paid and ship"
	default:
		return ""
	}
}

// CauseOf derives the cause of an open review from the order's payments. It reports false if they no longer
// give that review, as during a recovery.
func (o *Order) CauseOf(reviewID string, payments []*payment.Payment) (Cause, bool) {
	payments = sortedByKey(slices.Clone(payments))
	totals := o.totalsOf(payments)
	sum := o.tally(totals)
	for _, review := range o.findReviews(payments, totals, &sum) {
		if review.ID == reviewID {
			return review.Cause, true
		}
	}
	return Cause{}, false
}

// findReviews returns the reviews that are to be open. The payments and their totals are in the same order.
func (o *Order) findReviews(payments []*payment.Payment, totals []payment.Totals, sum *tally) []Review {
	reviews := o.conflictReviews(payments, totals)
	if o.Exists() {
		reviews = slices.Concat(reviews, o.moneyReviews(sum), o.moveReviews(payments, sum), o.stuckReviews(payments))
	} else if p := firstKeepingMoney(totals); p != nil {
		var id fingerprint
		id.money(totals)
		reviews = append(reviews, o.review(UnknownOrder, id, Cause{Code: CauseNotRegistered, Payment: p.Key.ID}))
	}
	return slices.DeleteFunc(reviews, func(review Review) bool { return o.DecisionOn(review.ID) != nil })
}

func (o *Order) review(reason Reason, id fingerprint, cause Cause) Review {
	id.texts(o.ID, string(reason))
	detail := cause.Text(func(units int64, _ string) string { return strconv.FormatInt(units, 10) })
	return Review{ID: "rev_" + id.String(), Reason: reason, Cause: cause, Detail: detail}
}

// moneyReviews finds where the order's status, its total and its money disagree.
func (o *Order) moneyReviews(sum *tally) []Review {
	var reviews []Review
	idOf := func(payments []payment.Totals) (id fingerprint) {
		id.total(o)
		id.money(payments)
		return id
	}
	total := money.Amount{Units: sum.total, Currency: o.Currency}
	against := func(code CauseCode, units int64) Cause {
		return Cause{Code: code, Amount: money.Amount{Units: units, Currency: o.Currency}, Of: total}
	}

	if target := o.target(sum); o.Status != target {
		reviews = append(reviews, o.forbiddenReview(target, sum))
	}
	// The rest may have come already, and only its link be missing.
	awaitsRest := o.Terms.PartialPayments && !o.CancelledByShop() && (sum.repeated == 0 || money.Add(sum.approved, sum.repeated) < sum.needed)
	if !sum.covered() && (sum.anyFree || !awaitsRest && (sum.held() > sum.inReview || sum.authorized > 0)) && sum.promised() < sum.needed {
		review := o.review(Underpaid, idOf(sum.counted), against(CauseUnderpaid, sum.promised()))
		review.Approved = sum.promised()
		reviews = append(reviews, review)
	}
	if o.Shipped && !o.WasPaid && !sum.covered() {
		id := idOf(sum.counted)
		id.texts(string(CauseShippedUnpaid))
		reviews = append(reviews, o.review(Conflict, id, Cause{Code: CauseShippedUnpaid}))
	}
	if o.PaidAgain > 0 && (o.Status == Paid || o.Status == PartiallyRefunded) {
		var id fingerprint
		id.texts(string(CausePaidAgain))
		id.numbers(int64(o.PaidAgain))
		reviews = append(reviews, o.review(Conflict, id, Cause{Code: CausePaidAgain}))
	}
	if sum.surplus() {
		reviews = append(reviews, o.review(Overpaid, idOf(sum.counted), against(CauseOverpaid, sum.held())))
	}
	if p := firstKeepingMoney(sum.foreign); p != nil {
		reviews = append(reviews, o.review(CurrencyMismatch, idOf(sum.foreign),
			Cause{Code: CauseOtherCurrency, Payment: p.Key.ID, Amount: money.Amount{Units: p.Kept(), Currency: p.Currency}, Of: total}))
	}
	return reviews
}

// forbiddenReview's id leaves out the order's present status, which depends on the order of arrival.
func (o *Order) forbiddenReview(target Status, sum *tally) Review {
	var id fingerprint
	id.total(o)
	id.evidence(target, sum)
	id.texts(string(target))
	id.numbers(o.Terms.Cancellation)
	cause := Cause{Code: CauseNoTransition, From: o.Status, To: target}
	switch {
	case o.MayBeHistorical && !o.CancelledByShop():
		cause.Code = CauseMayBeHistorical
		id.texts(string(cause.Code)) // a dismissal must not hold the order back once the doubt has ended
	case o.Blocked != "":
		cause.Code = CauseChangedByRestore
	case o.Status == Cancelled && o.CancelledByShop():
		cause.Code = CauseCancelledByShop
	case o.awaitsRefundedPart(sum):
		cause.Code = CauseRefundedPart
	case o.Status == Cancelled && target != Pending:
		cause.Code = CauseCancelledPayment
	}
	review := o.review(ForbiddenTransition, id, cause)
	review.Proposed = target
	return review
}

// moveReviews tells of each payment that an operator moved to another order, unless the review of the status does.
// Consumers were told nothing of one that left before the order was registered.
func (o *Order) moveReviews(payments []*payment.Payment, sum *tally) []Review {
	var reviews []Review
	for i, moved := range o.Decisions {
		if moved.Action != Detach || moved.Reason == UnknownOrder || o.statusIsInReview(sum) ||
			slices.ContainsFunc(o.Decisions[i:], func(d Decision) bool { return d.Reason == ForbiddenTransition }) ||
			slices.ContainsFunc(payments, func(p *payment.Payment) bool { return p.Key == *moved.Payment }) {
			continue
		}
		var id fingerprint
		id.texts(string(CausePaymentMoved), moved.Subject())
		id.numbers(moved.At.UnixMicro())
		reviews = append(reviews, o.review(Conflict, id, Cause{Code: CausePaymentMoved, Payment: moved.Payment.ID}))
	}
	return reviews
}

func (o *Order) statusIsInReview(sum *tally) bool {
	target := o.target(sum)
	return o.Status != target && o.DecisionOn(o.forbiddenReview(target, sum).ID) == nil
}

func (o *Order) stuckReviews(payments []*payment.Payment) []Review {
	var reviews []Review
	for _, p := range payments {
		if !p.IsStuck() {
			continue
		}
		cause := Cause{Code: CauseNoFinalResult, Payment: p.Key.ID, Stage: p.ReportedStage()}
		if p.AwaitsConfirmation() {
			cause.Code = CauseNotConfirmed
		} else if !o.Status.Unpaid() || cause.Stage == payment.StageSucceeded {
			continue
		}
		var id fingerprint
		id.texts(p.Key.Source, p.Key.ID, string(cause.Stage))
		reviews = append(reviews, o.review(Stuck, id, cause))
	}
	return reviews
}

// conflictReviews finds payments whose facts cannot all be true.
func (o *Order) conflictReviews(payments []*payment.Payment, totals []payment.Totals) []Review {
	var reviews []Review
	// The id is made of the texts, the payment's totals if they are given, and its key.
	conflict := func(key payment.Key, cause Cause, t *payment.Totals, texts ...string) {
		var id fingerprint
		id.texts(texts...)
		if t != nil {
			id.payment(t)
		}
		id.texts(key.Source, key.ID)
		cause.Payment = key.ID
		reviews = append(reviews, o.review(Conflict, id, cause))
	}
	for i, p := range payments {
		t := &totals[i]
		switch {
		case t.Refunded > t.Captured:
			refunded, captured := money.Amount{Units: t.Refunded, Currency: t.Currency}, money.Amount{Units: t.Captured, Currency: t.Currency}
			conflict(p.Key, Cause{Code: CauseOverRefunded, Amount: refunded, Of: captured}, t)
		case t.MixedCurrency:
			conflict(p.Key, Cause{Code: CauseMixedCurrency}, t)
		}
		if t.AmbiguousOutcome {
			conflict(p.Key, Cause{Code: CauseAmbiguousOutcome}, t, string(payment.KindDisputeOutcome))
		}
		for _, id := range p.UnclearOutcomes() {
			conflict(p.Key, Cause{Code: CauseUnclearOutcome}, nil, string(payment.KindUnclearOutcome), id)
		}
		if p.HasUnsignedFailure() {
			conflict(p.Key, Cause{Code: CauseUnsignedFailure}, nil, string(payment.KindUnsignedFailure))
		}
		if p.HasIDConflict() {
			conflict(p.Key, Cause{Code: CauseSharedID}, nil, string(CauseSharedID))
		}
		if p.NamesSeveralOrders() {
			conflict(p.Key, Cause{Code: CauseNamesAnotherOrder}, nil, p.Orders()...)
		}
	}
	for _, key := range o.Contested {
		conflict(key, Cause{Code: CauseCountsForAnother}, nil)
	}
	return reviews
}

func firstKeepingMoney(payments []payment.Totals) *payment.Totals {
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

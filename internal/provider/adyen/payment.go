package adyen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// The event codes of a payment, its captures and its refunds.
const (
	authorisation    = "AUTHORISATION"
	adjustment       = "AUTHORISATION_ADJUSTMENT"
	offerClosed      = "OFFER_CLOSED"
	capture          = "CAPTURE"
	captureFailed    = "CAPTURE_FAILED"
	cancellation     = "CANCELLATION"
	technicalCancel  = "TECHNICAL_CANCEL"
	expire           = "EXPIRE"
	cancelOrRefund   = "CANCEL_OR_REFUND"
	refund           = "REFUND"
	refundFailed     = "REFUND_FAILED"
	refundedReversed = "REFUNDED_REVERSED"
	reviewAccepted   = "MANUAL_REVIEW_ACCEPT"
	reviewRejected   = "MANUAL_REVIEW_REJECT"
)

var paymentCodes = []string{
	authorisation, adjustment, offerClosed, capture, captureFailed, cancellation, technicalCancel, expire,
	cancelOrRefund, refund, refundFailed, refundedReversed, reviewAccepted, reviewRejected, orderOpened, orderClosed,
}

func (a *adapter) paymentFacts(i item, more unsigned) []payment.Fact {
	if i.original == "" && !slices.Contains([]string{authorisation, offerClosed, expire, reviewAccepted, reviewRejected}, i.code) {
		i.fields.Fail("originalReference", "is missing")
	}
	// A cancellation's amount is left out, since it may be that of a remainder.
	cancelled := payment.Attempt(payment.StageCancelled, money.Amount{}, 0, more.at)
	switch i.code {
	case cancellation, technicalCancel, expire:
		return []payment.Fact{cancelled}
	case cancelOrRefund:
		return a.cancelOrRefund(i, more, cancelled)
	case reviewAccepted:
		return []payment.Fact{payment.Attempt(payment.StageAuthorized, money.Amount{}, 0, more.at), payment.Clearance(payment.StageSucceeded)}
	case reviewRejected:
		return append(givenBack(i.money(), more), payment.FullRefund(i.reference))
	}

	var fact payment.Fact
	switch amount := i.money(); {
	case i.code == offerClosed, i.success == "false": // not cancelled, which would outrank a late success
		fact = payment.Attempt(payment.StageFailed, amount, 0, more.at)
	case i.code == authorisation:
		return a.authorisation(amount, more)
	case i.code == adjustment: // it replaces the authorization's approval, which is undated
		fact = payment.Approval(amount, payment.AfterUndated(more.at))
	case i.code == capture:
		fact = payment.Capture(i.reference, payment.StageSucceeded, amount, more.at).WithVersion(i.captureVersion(more))
	case i.code == captureFailed:
		fact = payment.Capture(i.reference, payment.StageFailed, amount, 0).WithVersion(i.captureVersion(more))
	case i.code == refund:
		fact = payment.Refund(i.reference, payment.StageSucceeded, amount, 0, more.at)
	default:
		fact = payment.Refund(i.reference, payment.StageFailed, amount, 0, 0)
	}
	return []payment.Fact{fact}
}

// authorisation never says that the attempt succeeded, which nothing could undo: an automatic capture can
// fail, and a delayed one can be cancelled.
//
// A payment in manual review is only pending. Its automatic capture then counts once the acceptance authorizes it, and
// a CAPTURE pays nothing until then.
func (a *adapter) authorisation(amount money.Amount, more unsigned) []payment.Fact {
	if amount.Units == 0 { // a card check
		return nil
	}
	stage, inReview := payment.StageAuthorized, more.says("fraudResultType", "AMBER") || more.says("fraudManualReview", "true")
	if inReview {
		stage = payment.StagePending
	}
	facts := []payment.Fact{payment.Attempt(stage, money.Amount{Currency: amount.Currency}, 0, more.at), payment.Approval(amount, 0)}
	immediate := a.isImmediate(more)
	awaitsCapture := !immediate && a.alwaysNeedsCapture(more.method)
	if immediate || a.settings.Capture == automatic && !awaitsCapture {
		facts = append(facts, payment.AutoCapture(amount, 0))
	}
	if inReview {
		facts = append(facts, payment.Clearance(payment.StagePending))
	}
	if inReview || awaitsCapture {
		facts = append(facts, payment.Delayed())
	}
	return append(facts, price(amount, more)...)
}

// givenBack ends a payment that Adyen reverses by itself. As its automatic capture no longer counts, a REFUND that
// follows is the release of its amount.
func givenBack(amount money.Amount, more unsigned) []payment.Fact {
	facts := []payment.Fact{payment.Attempt(payment.StageCancelled, money.Amount{}, 0, more.at), payment.Clearance(payment.StageFailed)}
	if amount.Units > 0 {
		facts = append(facts, payment.PresumedRelease(amount))
	}
	return facts
}

// cancelOrRefund reads a CANCEL_OR_REFUND, whose amount means nothing. If no trusted field says which of the two
// it was, it is a refund of what was captured, and a cancellation if nothing was.
func (a *adapter) cancelOrRefund(i item, more unsigned, cancelled payment.Fact) []payment.Fact {
	refunded := payment.FullRefund(i.reference)
	switch {
	case more.action == "cancel":
		return []payment.Fact{cancelled}
	case more.action == "refund", a.settings.Capture == automatic && !a.alwaysNeedsCapture(more.method):
		return []payment.Fact{refunded}
	default:
		return []payment.Fact{refunded, cancelled}
	}
}

// mayRecur reports whether an item is a capture's failure or Adyen's next try. These can alternate under one
// reference, so their dates order them.
func (i item) mayRecur(more unsigned) bool {
	return i.code == captureFailed || i.code == capture && strings.EqualFold(more.reason, "Transaction Recaptured")
}

func (i item) captureVersion(more unsigned) int64 {
	if i.mayRecur(more) {
		return payment.AfterUndated(more.at)
	}
	return 0
}

// occurrence returns what distinguishes an item from an earlier one with the same signed fields, if anything does.
func (i item) occurrence(more unsigned) string {
	switch {
	case i.lostAtOnce(more):
		return ":lost"
	case more.at != 0 && i.mayRecur(more):
		return ":" + strconv.FormatInt(more.at, 10)
	default:
		return ""
	}
}

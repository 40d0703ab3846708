package adyen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// The event codes that tell of a payment, its captures and its refunds.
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
)

var paymentCodes = []string{
	authorisation, adjustment, offerClosed, capture, captureFailed, cancellation, technicalCancel, expire,
	cancelOrRefund, refund, refundFailed, refundedReversed,
}

func (a *adapter) paymentFacts(i item, more unsigned) []payment.Fact {
	if i.original == "" && i.code != authorisation && i.code != offerClosed && i.code != expire {
		i.fields.Fail("originalReference", "is missing")
	}
	// It has no amount, which may be that of a remainder.
	cancelled := payment.Fact{Kind: payment.KindAttempt, Stage: payment.StageCancelled, At: more.at}
	switch i.code {
	case cancellation, technicalCancel, expire:
		return []payment.Fact{cancelled}
	case cancelOrRefund:
		return a.reversal(i, more, cancelled)
	}

	word := i.money()
	switch {
	case i.code == offerClosed, i.success == "false": // not cancelled, which would outrank a late success
		word.Kind, word.Stage, word.At = payment.KindAttempt, payment.StageFailed, more.at
	case i.code == authorisation:
		return a.authorisation(word, more)
	case i.code == adjustment: // later than the authorization, which has no time, even if it has none itself
		word.Kind, word.At = payment.KindApproval, max(more.at, 1)
	case i.code == capture, i.code == captureFailed:
		word.Kind, word.ID, word.Stage, word.Numbered = payment.KindCapture, i.reference, payment.StageSucceeded, true
		if i.code == captureFailed {
			word.Stage = payment.StageFailed
		}
		if i.mayRecur(more) {
			word.Version = max(more.at, 1)
		}
	case i.code == refund:
		word.Kind, word.ID, word.Stage = payment.KindRefund, i.reference, payment.StageSucceeded
	default:
		word.Kind, word.ID, word.Stage = payment.KindRefund, i.reference, payment.StageFailed
	}
	return []payment.Fact{word}
}

// authorisation never says that the attempt succeeded, which nothing could undo: an automatic capture can
// fail, and a delayed one can be cancelled.
func (a *adapter) authorisation(amount payment.Fact, more unsigned) []payment.Fact {
	if amount.Amount == 0 { // a card check
		return nil
	}
	amount.Kind = payment.KindApproval
	facts := []payment.Fact{{Kind: payment.KindAttempt, Stage: payment.StageAuthorized, At: more.at, Currency: amount.Currency}, amount}
	if a.settings.Capture == automatic || more.method != "" &&
		slices.ContainsFunc(a.settings.ImmediateMethods, func(method string) bool { return strings.EqualFold(method, more.method) }) {
		amount.Kind = payment.KindAutoCapture
		facts = append(facts, amount)
	}
	return facts
}

// reversal reads a CANCEL_OR_REFUND, whose amount means nothing. Where nobody vouches for which of the two it
// was, it is a refund of what was captured, and a cancellation if nothing was.
func (a *adapter) reversal(i item, more unsigned, cancelled payment.Fact) []payment.Fact {
	refunded := payment.Fact{Kind: payment.KindFullRefund, ID: i.reference}
	switch {
	case more.action == "cancel":
		return []payment.Fact{cancelled}
	case more.action == "refund", a.settings.Capture == automatic:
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

// occurrence returns what tells an item from an earlier one with the same signed fields, if anything does.
func (i item) occurrence(more unsigned) string {
	if more.at == 0 || !i.mayRecur(more) {
		return ""
	}
	return ":" + strconv.FormatInt(more.at, 10)
}

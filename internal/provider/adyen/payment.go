package adyen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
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

func (a *adapter) paymentFacts(i item, more unsigned) []order.Fact {
	if i.original == "" && i.code != authorisation && i.code != offerClosed && i.code != expire {
		i.fields.Fail("originalReference", "is missing")
	}
	// It has no amount, which may be that of a remainder.
	cancelled := order.Fact{Kind: order.Attempt, Stage: order.StageCancelled, At: more.at}
	switch i.code {
	case cancellation, technicalCancel, expire:
		return []order.Fact{cancelled}
	case cancelOrRefund:
		return a.reversal(i, more, cancelled)
	}

	word := i.money()
	switch {
	case i.code == offerClosed, i.success == "false": // not cancelled, which would outrank a late success
		word.Kind, word.Stage, word.At = order.Attempt, order.StageFailed, more.at
	case i.code == authorisation:
		return a.authorisation(word, more)
	case i.code == adjustment: // later than the authorization, which has no time, even if it has none itself
		word.Kind, word.At = order.Approval, max(more.at, 1)
	case i.code == capture, i.code == captureFailed:
		word.Kind, word.ID, word.Stage, word.Numbered = order.Capture, i.reference, order.StageSucceeded, true
		if i.code == captureFailed {
			word.Stage = order.StageFailed
		}
		if i.mayRecur(more) {
			word.Version = max(more.at, 1)
		}
	case i.code == refund:
		word.Kind, word.ID, word.Stage = order.Refund, i.reference, order.StageSucceeded
	default:
		word.Kind, word.ID, word.Stage = order.Refund, i.reference, order.StageFailed
	}
	return []order.Fact{word}
}

// authorisation never says that the attempt succeeded, which nothing could undo: an automatic capture can
// fail, and a delayed one can be cancelled.
func (a *adapter) authorisation(amount order.Fact, more unsigned) []order.Fact {
	if amount.Amount == 0 { // a card check
		return nil
	}
	amount.Kind = order.Approval
	facts := []order.Fact{{Kind: order.Attempt, Stage: order.StageAuthorized, At: more.at, Currency: amount.Currency}, amount}
	if a.settings.Capture == automatic || more.method != "" &&
		slices.ContainsFunc(a.settings.ImmediateMethods, func(method string) bool { return strings.EqualFold(method, more.method) }) {
		amount.Kind = order.Presumption
		facts = append(facts, amount)
	}
	return facts
}

// reversal reads a CANCEL_OR_REFUND, whose amount means nothing. Where nobody vouches for which of the two it
// was, it is a refund of what was captured, and a cancellation if nothing was.
func (a *adapter) reversal(i item, more unsigned, cancelled order.Fact) []order.Fact {
	refunded := order.Fact{Kind: order.Reversal, ID: i.reference}
	switch {
	case more.action == "cancel":
		return []order.Fact{cancelled}
	case more.action == "refund", a.settings.Capture == automatic:
		return []order.Fact{refunded}
	default:
		return []order.Fact{refunded, cancelled}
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

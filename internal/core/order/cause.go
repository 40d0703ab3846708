package order

import (
	"fmt"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// CauseCode says exactly why a review is open. It is stored, and finer than the review's [Reason].
type CauseCode string

// The causes.
const (
	CauseNoTransition      CauseCode = "no_transition"
	CauseCancelledByShop   CauseCode = "cancelled_by_shop"
	CauseCancelledPayment  CauseCode = "cancelled_payment"
	CauseChangedByRestore  CauseCode = "changed_by_restore"
	CauseRefundedPart      CauseCode = "refunded_part"
	CauseMayBeHistorical   CauseCode = "may_be_historical"
	CauseUnderpaid         CauseCode = "underpaid"
	CauseOverpaid          CauseCode = "overpaid"
	CauseOtherCurrency     CauseCode = "other_currency"
	CauseNotRegistered     CauseCode = "not_registered"
	CauseNoFinalResult     CauseCode = "no_final_result"
	CauseNotConfirmed      CauseCode = "not_confirmed"
	CauseOverRefunded      CauseCode = "over_refunded"
	CauseMixedCurrency     CauseCode = "mixed_currency"
	CauseAmbiguousOutcome  CauseCode = "ambiguous_dispute_outcome"
	CauseUnclearOutcome    CauseCode = "unclear_dispute_outcome"
	CauseUnsignedFailure   CauseCode = "unsigned_failure"
	CauseNamesAnotherOrder CauseCode = "names_another_order"
	CauseCountsForAnother  CauseCode = "counts_for_another_order"
	CausePaidAgain         CauseCode = "paid_again"
	CausePaymentMoved      CauseCode = "payment_moved"
	CauseSharedID          CauseCode = "shared_id"
	CauseShippedUnpaid     CauseCode = "shipped_unpaid"
)

// A Cause is why a review is open, with the figures that show it. Each code uses the fields that its text does.
type Cause struct {
	Code       CauseCode
	Payment    string
	Stage      payment.Stage
	From, To   Status
	Amount, Of money.Amount // what was found, and what it is compared with
}

// Text explains the cause to an operator. Nothing may depend on its wording.
func (c Cause) Text(format money.Formatter) string {
	amount, of := format(c.Amount.Units, c.Amount.Currency), format(c.Of.Units, c.Of.Currency)
	difference := format(max(c.Amount.Units, c.Of.Units)-min(c.Amount.Units, c.Of.Units), c.Of.Currency)
	var text string
	switch c.Code {
	case CauseNoTransition:
		return fmt.Sprintf("the payments say %s, but an order cannot go there from %s", c.To, c.From)
	case CauseCancelledByShop:
		return fmt.Sprintf("the payments say %s, but the shop cancelled the order", c.To)
	case CauseCancelledPayment:
		return fmt.Sprintf("the payments say %s, but through a payment that was cancelled", c.To)
	case CauseRefundedPart:
		return fmt.Sprintf("the payments say %s, but one was refunded before another was made, so the order was never paid in full", c.To)
	case CauseMayBeHistorical:
		return fmt.Sprintf("the payments say %s, but may be so old that the order has already shipped; "+
			"accept to ship it, or else register it as shipped", c.To)
	case CauseChangedByRestore:
		return fmt.Sprintf("since a restore the payments say %s, but nothing shows that consumers were told more than %s; "+
			"was the config or the version changed?", c.To, c.From)
	case CauseShippedUnpaid:
		return "the order may have shipped before a restore, but the payments no longer cover it"
	case CausePaidAgain:
		return "the order is paid again after it was taken back; consumers were told to ship it the first time, and are not told again"
	case CausePaymentMoved:
		text = "was moved from this order to another by an operator"
	case CauseUnderpaid:
		return fmt.Sprintf("only %s of the total of %s was approved, which is %s short", amount, of, difference)
	case CauseOverpaid:
		return fmt.Sprintf("%s is kept for a total of %s, which is %s too much", amount, of, difference)
	case CauseOtherCurrency:
		text = fmt.Sprintf("is in %s and the order in %s", c.Amount.Currency, c.Of.Currency)
	case CauseNotRegistered:
		text = "is for an order that is not registered"
	case CauseNoFinalResult:
		text = fmt.Sprintf("has been %s for too long, and its provider gives no final result", c.Stage)
	case CauseNotConfirmed:
		text = fmt.Sprintf("is %s by its webhooks, but its provider's API does not confirm that", c.Stage)
	case CauseOverRefunded:
		text = fmt.Sprintf("has %s refunded of %s captured", amount, of)
	case CauseMixedCurrency:
		text = "has a refund, capture or dispute in another currency, which is not counted"
	case CauseAmbiguousOutcome:
		text = "has several disputes, and an outcome that does not say which it belongs to"
	case CauseUnclearOutcome:
		text = "had a dispute whose outcome does not say who keeps the money; it counts as kept, unless the provider reports a refund or takes it back"
	case CauseUnsignedFailure:
		text = "succeeded, but a later call, which is not signed, says that it failed"
	case CauseNamesAnotherOrder:
		text = "counts for this order, but names another too"
	case CauseSharedID:
		text = "has an id that events also use for another payment, so money may be counted for the wrong one, or only once"
	case CauseCountsForAnother:
		text = "names this order, but counts for another"
	}
	return "payment " + c.Payment + " " + text
}

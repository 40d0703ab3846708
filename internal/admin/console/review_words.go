package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
)

// A reviewKind explains a cause or a reason to someone who knows the shop, and not Tillwire.
type reviewKind struct{ Title, Advice string }

const lookAtProvider = " Look the payment up in the provider's dashboard."

// reviewKinds has every cause, and every reason for the places that know no cause.
var reviewKinds = map[string]reviewKind{
	string(order.ForbiddenTransition): {"Change of status needs approval",
		"The shop may have acted on the order's present status, so it does not change without you." + lookAtProvider},
	string(order.CauseNoTransition): {"Status no longer matches the money",
		"This happens when a refund fails, the bank takes a payment back, or a payment is moved away. The shop may have acted on the present status, so it does not change without you." + lookAtProvider},
	string(order.CauseCancelledByShop): {"Money for a cancelled order",
		"The buyer paid although the shop had cancelled the order. Accept if the shop still wants the order. If not, refund the buyer at the provider."},
	string(order.CauseCancelledPayment): {"A cancelled payment went through",
		"The provider said that the payment was cancelled, and later that it was not." + lookAtProvider + " Accept if the money is there and the shop still wants the order."},
	string(order.CauseChangedByRestore): {"Status differs since a restore",
		"The database was restored from a backup, and the same payments now give another status. Ask whoever runs Tillwire whether its settings changed before you accept."},
	string(order.CauseRefundedPart): {"Never paid in full at one time",
		"One part was refunded before another was paid. Accept if the shop takes that as paid. If not, ask the buyer for the rest."},
	string(order.CauseMayBeHistorical): {"May have shipped already",
		"The payment may be from before the shop used Tillwire. Accept only if the order has not shipped. If it has, the shop should register it as shipped."},
	string(order.Underpaid): {"Paid too little",
		"Ask the buyer for the rest, refund them, or accept the amount as enough. The review closes by itself once the rest arrives or the money is refunded."},
	string(order.Overpaid): {"Paid too much",
		"Most often the buyer paid twice. Refund the extra at the provider, and the review closes by itself. If a payment was meant for another order, move it there."},
	string(order.CurrencyMismatch):   otherCurrency,
	string(order.CauseOtherCurrency): otherCurrency,
	string(order.UnknownOrder):       notRegistered,
	string(order.CauseNotRegistered): notRegistered,
	string(order.Stuck):              noResult,
	string(order.CauseNoFinalResult): noResult,
	string(order.CauseNotConfirmed): {"Payment not confirmed by the provider",
		"A message said that the buyer paid, but the provider does not say so when asked. Do not ship yet." + lookAtProvider},
	string(order.Conflict): {"Payment details do not add up",
		"A message from the provider may be missing. Ask the provider from the order's page." + lookAtProvider},
	string(order.CauseOverRefunded): {"Refunded more than was paid",
		"The message about the payment itself may be missing. Ask the provider from the order's page." + lookAtProvider},
	string(order.CauseMixedCurrency): {"Part of a payment is in another currency",
		"The order's figures leave that part out." + lookAtProvider},
	string(order.CauseAmbiguousOutcome): {"Unclear which dispute ended",
		"The order's figures may be wrong." + lookAtProvider},
	string(order.CauseUnclearOutcome): {"Unclear who won a dispute",
		"Check whether the shop still has the money." + lookAtProvider},
	string(order.CauseUnsignedFailure): {"Reported as paid, then as failed",
		"Anyone could have sent the second message, so the payment still counts." + lookAtProvider},
	string(order.CauseNamesAnotherOrder): {"Payment names two orders",
		"A payment counts for one order only. Dismiss if this is the right one. If not, move the payment."},
	string(order.CauseCountsForAnother): {"Payment counts for another order",
		"A payment counts for one order only. If it was meant for this one, move it here from the payment's page."},
	string(order.CausePaidAgain): {"Paid again after the money was taken back",
		"The shop is told to ship an order only once. Check that it did ship. If it was stopped, have it shipped by hand."},
	string(order.CausePaymentMoved): {"A payment was moved away",
		"Check that the order is right without that money, and then dismiss the review."},
	string(order.CauseSharedID): {"Two payments share an id",
		"Compare both with the provider's dashboard, and tell whoever runs Tillwire."},
	string(order.CauseShippedUnpaid): {"May have shipped without being paid",
		"Check with the warehouse whether it shipped, and ask the provider from the order's page."},
}

var (
	otherCurrency = reviewKind{"Paid in another currency",
		"That money does not count for the order. Refund it at the provider, or have the shop register the order in that currency."}
	notRegistered = reviewKind{"Money for an unknown order",
		"The shop has not told Tillwire of this order. Once it does, the money counts and the review closes by itself. If the order's id is wrong, attach the money to the right order."}
	noResult = reviewKind{"Payment is taking too long",
		"The review closes by itself once the payment succeeds or fails." + lookAtProvider}
)

// reviewTitle takes a cause or a reason. One that a later version added is shown by its code.
func reviewTitle(code string) string { return cmp.Or(reviewKinds[code].Title, label(code)) }

// describeCause is [order.Cause.Text], but for the causes whose text needs knowledge of Tillwire's rules.
func describeCause(cause order.Cause) string {
	switch {
	case cause.Code == order.CausePaidAgain:
		return "The order was paid, the money was taken back, and now it is paid again."
	case cause.From != "":
		return fmt.Sprintf("The order is %s, but by its payments it would be %s.", statusWords(cause.From), statusWords(cause.To))
	default:
		return capitalize(cause.Text(formatMoney)) + "."
	}
}

func statusWords(status order.Status) string {
	return cmp.Or(strings.ReplaceAll(string(status), "_", " "), "unregistered")
}

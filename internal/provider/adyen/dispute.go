package adyen

import (
	"github.com/tillwire/tillwire/internal/core/payment"
)

// The rounds of a dispute. They order its events, whose dates are not signed. Within one, lost outranks won.
const (
	warning = iota + 1
	chargeback
	defence
	preArbitration
	lastRound
)

var disputeCodes = map[string]struct {
	stage payment.Stage
	round int64
}{
	"REQUEST_FOR_INFORMATION":           {payment.StageInquiry, warning},
	"NOTIFICATION_OF_FRAUD":             {payment.StageInquiry, warning},
	"NOTIFICATION_OF_CHARGEBACK":        {payment.StageOpen, chargeback},
	"DISPUTE_OPENED_WITH_CHARGEBACK":    {payment.StageOpen, chargeback},
	"CHARGEBACK":                        {payment.StageOpen, chargeback},
	"CHARGEBACK_REVERSED":               {payment.StageWon, defence},
	"ISSUER_RESPONSE_TIMEFRAME_EXPIRED": {payment.StageWon, defence},
	"DISPUTE_DEFENSE_PERIOD_ENDED":      {payment.StageLost, defence},
	"PREARBITRATION_WON":                {payment.StageWon, preArbitration},
	"PREARBITRATION_LOST":               {payment.StageLost, preArbitration},
	"PREARBITRATION_ACCEPTED":           {payment.StageLost, preArbitration},
	"SECOND_CHARGEBACK":                 {payment.StageLost, lastRound},
	"SCHEME_ARBITRATION_WON":            {payment.StageWon, lastRound},
	"SCHEME_ARBITRATION_LOST":           {payment.StageLost, lastRound},
}

// dispute makes the dispute's reference an alias of the payment, so that the items which come without an
// originalReference find it, whichever of the two they name.
func (i item) dispute(more unsigned) []payment.Fact {
	meaning := disputeCodes[i.code]
	if i.lostAtOnce(more) {
		meaning.stage = payment.StageLost
	}
	if i.payment() == i.reference {
		return []payment.Fact{payment.DisputeOutcome(i.reference, meaning.stage, i.money(), 0).WithVersion(meaning.round)}
	}
	return []payment.Fact{payment.Dispute(i.reference, meaning.stage, i.money(), 0).WithVersion(meaning.round), payment.Alias(i.reference)}
}

// lostAtOnce reports whether a chargeback is over as it begins, so that no outcome will follow. One that Adyen
// defends by itself is not defendable either, and may still be won.
func (i item) lostAtOnce(more unsigned) bool {
	switch {
	case disputeCodes[i.code].round != chargeback:
		return false
	case more.says("disputeStatus", "Lost"), more.says("disputeStatus", "Accepted"):
		return true
	case i.code == "NOTIFICATION_OF_CHARGEBACK", // nothing is debited yet
		more.says("autoDefended", "true"), more.says("disputeStatus", "Pending"), more.says("disputeStatus", "Won"):
		return false
	case more.additional.Has("defendable"):
		return more.says("defendable", "false")
	default:
		return isOneOf(more.method, directDebitMethods)
	}
}

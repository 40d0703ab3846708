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
func (i item) dispute() []payment.Fact {
	word, says := i.money(), disputeCodes[i.code]
	word.Kind, word.ID, word.Stage, word.Numbered, word.Version = payment.KindDispute, i.reference, says.stage, true, says.round
	if i.payment() == i.reference {
		word.Kind = payment.KindDisputeOutcome
		return []payment.Fact{word}
	}
	return []payment.Fact{word, {Kind: payment.KindAlias, ID: i.reference}}
}

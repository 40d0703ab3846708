package adyen

import "github.com/tillwire/tillwire/internal/core/order"

// The rounds of a dispute. They order its events, whose dates are not signed. Within one, lost outranks won.
const (
	warning = iota + 1
	chargeback
	defence
	preArbitration
	lastRound
)

var disputeCodes = map[string]struct {
	stage order.Stage
	round int64
}{
	"REQUEST_FOR_INFORMATION":           {order.StageInquiry, warning},
	"NOTIFICATION_OF_FRAUD":             {order.StageInquiry, warning},
	"NOTIFICATION_OF_CHARGEBACK":        {order.StageOpen, chargeback},
	"DISPUTE_OPENED_WITH_CHARGEBACK":    {order.StageOpen, chargeback},
	"CHARGEBACK":                        {order.StageOpen, chargeback},
	"CHARGEBACK_REVERSED":               {order.StageWon, defence},
	"ISSUER_RESPONSE_TIMEFRAME_EXPIRED": {order.StageWon, defence},
	"DISPUTE_DEFENSE_PERIOD_ENDED":      {order.StageLost, defence},
	"PREARBITRATION_WON":                {order.StageWon, preArbitration},
	"PREARBITRATION_LOST":               {order.StageLost, preArbitration},
	"PREARBITRATION_ACCEPTED":           {order.StageLost, preArbitration},
	"SECOND_CHARGEBACK":                 {order.StageLost, lastRound},
	"SCHEME_ARBITRATION_WON":            {order.StageWon, lastRound},
	"SCHEME_ARBITRATION_LOST":           {order.StageLost, lastRound},
}

// dispute makes the dispute's reference an alias of the payment, so that the items which come without an
// originalReference find it, whichever of the two they name.
func (i item) dispute() []order.Fact {
	word, says := i.money(), disputeCodes[i.code]
	word.Kind, word.ID, word.Stage, word.Numbered, word.Version = order.Dispute, i.reference, says.stage, true, says.round
	if i.payment() == i.reference {
		word.Kind = order.Ruling
		return []order.Fact{word}
	}
	return []order.Fact{word, {Kind: order.Alias, ID: i.reference}}
}

package adyen

import "github.com/tillwire/tillwire/internal/rules"

// The rounds of a dispute. They order its events, whose dates are not signed. Within one, lost outranks won.
const (
	warning = iota + 1
	chargeback
	defence
	preArbitration
	lastRound
)

var disputeCodes = map[string]struct {
	stage rules.Stage
	round int64
}{
	"REQUEST_FOR_INFORMATION":           {rules.StageInquiry, warning},
	"NOTIFICATION_OF_FRAUD":             {rules.StageInquiry, warning},
	"NOTIFICATION_OF_CHARGEBACK":        {rules.StageOpen, chargeback},
	"DISPUTE_OPENED_WITH_CHARGEBACK":    {rules.StageOpen, chargeback},
	"CHARGEBACK":                        {rules.StageOpen, chargeback},
	"CHARGEBACK_REVERSED":               {rules.StageWon, defence},
	"ISSUER_RESPONSE_TIMEFRAME_EXPIRED": {rules.StageWon, defence},
	"DISPUTE_DEFENSE_PERIOD_ENDED":      {rules.StageLost, defence},
	"PREARBITRATION_WON":                {rules.StageWon, preArbitration},
	"PREARBITRATION_LOST":               {rules.StageLost, preArbitration},
	"PREARBITRATION_ACCEPTED":           {rules.StageLost, preArbitration},
	"SECOND_CHARGEBACK":                 {rules.StageLost, lastRound},
	"SCHEME_ARBITRATION_WON":            {rules.StageWon, lastRound},
	"SCHEME_ARBITRATION_LOST":           {rules.StageLost, lastRound},
}

// dispute makes the dispute's reference an alias of the payment, so that the items which come without an
// originalReference find it, whichever of the two they name.
func (i item) dispute() []rules.Fact {
	word, says := i.money(), disputeCodes[i.code]
	word.Kind, word.ID, word.Stage, word.Numbered, word.Version = rules.Dispute, i.reference, says.stage, true, says.round
	if i.payment() == i.reference {
		word.Kind = rules.Ruling
		return []rules.Fact{word}
	}
	return []rules.Fact{word, {Kind: rules.Alias, ID: i.reference}}
}

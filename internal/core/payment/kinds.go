package payment

import (
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Kind names what a fact is about. Its values are stored in the database and on the topic.
type Kind string

// The kinds. Each has a constructor of the same name without "Kind", and a row in the table below.
// Those of Assignment and Stuck are methods of [Payment], [Priced] makes a price with its adjustments, and
// successtime.go has those of a success time.
const (
	KindAttempt     Kind = "attempt"
	KindApproval    Kind = "approval"
	KindCapture     Kind = "capture"
	KindAutoCapture Kind = "presumption"
	KindConversion  Kind = "conversion"
	KindReservation Kind = "reservation"
	KindDelayed     Kind = "delayed"
	KindClearance   Kind = "clearance"

	KindSuccessTime Kind = "success_time"
	KindDiscovered  Kind = "discovered"
	KindImported    Kind = "imported"

	KindPrice          Kind = "price"
	KindAdjustment     Kind = "adjustment"
	KindTrial          Kind = "trial"
	KindConfirmedPrice Kind = "confirmed_price"

	KindRefund      Kind = "refund"
	KindRefundTotal Kind = "refund_total"
	KindFullRefund  Kind = "reversal"
	KindRelease     Kind = "release"

	KindDispute        Kind = "dispute"
	KindDisputeOutcome Kind = "ruling"
	KindUnclearOutcome Kind = "unclear_outcome"
	KindChargeback     Kind = "chargeback"

	KindOrderRef      Kind = "claim"
	KindAssignment    Kind = "assignment"
	KindOverruled     Kind = "overruled"
	KindRenewal       Kind = "renewal"
	KindUnusedKey     Kind = "unused_key"
	KindReference     Kind = "reference"
	KindAlias         Kind = "alias"
	KindLink          Kind = "link"
	KindSharedAlias   Kind = "shared_alias"
	KindJoinedPayment Kind = "joined_payment"

	KindUnconfirmed     Kind = "unconfirmed"
	KindConfirmation    Kind = "confirmation"
	KindUnsignedFailure Kind = "doubt"
	KindStuck           Kind = "unsettled"
)

// IDRule says what the ID of a kind's facts holds.
type IDRule int

// The rules for ids.
const (
	NoID            IDRule = iota // a payment has one subject of this kind
	ProviderID                    // the provider's id of a capture, refund, dispute or payment
	OrderID                       // an order's id
	OptionalOrderID               // an order's id, or nothing
	AdjustmentID                  // an [AdjustmentKind]
)

// A newsRule says when a fact that wins its merge makes its event applied. Otherwise the event is stale.
type newsRule int

const (
	always newsRule = iota
	never
	ifAmountChanges
	ifAboveAttempt // its amount changes, to more than the attempt's
)

// A Spec is all that varies by kind, apart from how [Payment.Totals] adds the kind up.
type Spec struct {
	ID IDRule
	// Stages runs from the earliest stage to the latest. A fact at a later stage wins a merge.
	Stages []Stage

	latestWins          bool // the stage has no rank, and only the time decides
	earliestFailureWins bool // of two failures, the earlier one wins
	news                newsRule
	// describe returns a sentence for an operator. It is nil for a kind that only links ids or gives a time.
	describe func(f Fact, format money.Formatter) string
}

var (
	attemptStages  = []Stage{StagePending, StageFailed, StageAuthorized, StageCancelled, StageSucceeded}
	transferStages = []Stage{StagePending, StageSucceeded, StageFailed} // a bank can fail one that had succeeded
	disputeStages  = []Stage{StageInquiry, StageOpen, StageWon, StageLost}
)

var kinds = map[Kind]*Spec{
	KindAttempt:     {Stages: attemptStages, describe: describeAttempt},
	KindApproval:    {news: ifAboveAttempt, describe: withAmount("%s was approved")},
	KindCapture:     {ID: ProviderID, Stages: transferStages, describe: withStage("A capture")},
	KindAutoCapture: {describe: withAmount("%s counts as captured, since capture is automatic")},
	KindConversion:  {describe: withAmount("In the shop's currency it is %s")},
	KindReservation: {describe: describeReservation},
	KindDelayed:     {news: never, describe: sentence("Its result may take days")},
	KindClearance:   {Stages: transferStages, describe: describeClearance},

	KindSuccessTime: {news: never},
	KindDiscovered:  {news: never, describe: sentence("No webhook had reported it")},
	KindImported:    {Stages: []Stage{StagePending, StageSucceeded}, describe: describeImported},

	KindPrice:          {news: ifAmountChanges, describe: withAmount("The price before adjustments is %s")},
	KindAdjustment:     {ID: AdjustmentID, news: ifAmountChanges, describe: describeAdjustment},
	KindTrial:          {ID: OrderID, describe: sentence("It begins a free trial")},
	KindConfirmedPrice: {ID: OptionalOrderID, describe: sentence("The provider's API confirms the price")},

	// The first report of a refund's failure dates it, and running totals are judged by that date.
	KindRefund:      {ID: ProviderID, Stages: transferStages, earliestFailureWins: true, describe: withStage("A refund")},
	KindRefundTotal: {news: ifAmountChanges, describe: withAmount("Refunds total %s")},
	KindFullRefund:  {ID: ProviderID, describe: sentence("All that was captured is refunded")},
	KindRelease:     {describe: withAmount("%s of the hold was released")},

	KindDispute:        {ID: ProviderID, Stages: disputeStages, describe: withStage("A dispute")},
	KindDisputeOutcome: {ID: ProviderID, Stages: disputeStages, describe: withStage("A dispute")},
	KindUnclearOutcome: {ID: ProviderID, describe: sentence("The provider does not say who keeps the disputed money")},
	KindChargeback:     {ID: ProviderID, describe: withAmount("The provider took back %s")},

	KindOrderRef:      {ID: OrderID},
	KindAssignment:    {ID: OrderID},
	KindOverruled:     {ID: OrderID},
	KindRenewal:       {ID: OptionalOrderID, describe: sentence("It renews a subscription")},
	KindUnusedKey:     {ID: ProviderID, news: never},
	KindReference:     {ID: ProviderID, news: never},
	KindAlias:         {ID: ProviderID, news: never},
	KindLink:          {ID: ProviderID, Stages: []Stage{StagePending, StageSucceeded}, describe: describeLink},
	KindSharedAlias:   {ID: ProviderID, describe: sentence("Another payment has one of its ids")},
	KindJoinedPayment: {ID: ProviderID, describe: sentence("One of its ids is also a payment of its own")},

	KindUnconfirmed:     {news: never, describe: sentence("Its money counts once the provider's API confirms it")},
	KindConfirmation:    {ID: OptionalOrderID, Stages: attemptStages, describe: withStage("The provider's API says that the payment")},
	KindUnsignedFailure: {Stages: []Stage{StageOpen, stageCleared}, describe: describeUnsignedFailure},
	KindStuck:           {Stages: append([]Stage{""}, attemptStages...), latestWins: true, describe: describeStuck},
}

// Kinds returns every kind, sorted.
func Kinds() []Kind { return slices.Sorted(maps.Keys(kinds)) }

// Spec returns the kind's row of the table.
func (k Kind) Spec() *Spec { return kinds[k] }

// Has reports whether this version knows the kind, and that its facts can have a stage.
func (k Kind) Has(stage Stage) bool {
	spec := kinds[k]
	return spec != nil && (spec.Stages == nil || slices.Contains(spec.Stages, stage))
}

func (s *Spec) rank(stage Stage) int {
	if s.latestWins {
		return 0
	}
	if stage == StageLost { // won and lost share a rank, because either can follow the other
		stage = StageWon
	}
	return slices.Index(s.Stages, stage)
}

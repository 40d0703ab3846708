package order

import "slices"

// Kind names what a fact speaks of.
type Kind string

const (
	// Attempt is the payment itself. Amount is what was asked for or approved, Captured a running total.
	Attempt Kind = "attempt"
	// Approval is the authorized amount, for senders whose later events name only what was captured.
	Approval Kind = "approval"
	// Capture is one capture, named by ID.
	Capture Kind = "capture"
	// Presumption is the Amount that the provider captures by itself, without telling. Unlike an attempt's
	// success it gives way to a cancellation, and to captures that failed.
	Presumption Kind = "presumption"
	// Reversal is a refund, named by ID, of whatever was captured. A Refund of that ID can fail.
	Reversal Kind = "reversal"
	// Refund is one refund, named by ID and made at Began.
	Refund Kind = "refund"
	// RefundTotal is the provider's running total of refunds, as it stood at At.
	RefundTotal Kind = "refund_total"
	// Release is the uncaptured part of a hold, where the provider books its release as a refund.
	Release Kind = "release"
	// Dispute is one dispute, named by ID.
	Dispute Kind = "dispute"
	// Ruling is a word on a dispute from a sender that does not say whether ID is the dispute's or the payment's.
	Ruling Kind = "ruling"
	// Conversion says that a payment made in the buyer's currency stands for Amount of the shop's Currency.
	Conversion Kind = "conversion"
	// Claim says that the payment is for the order named by ID.
	Claim Kind = "claim"
	// Alias says that other events know the payment by ID.
	Alias Kind = "alias"
	// Assignment is an operator's word that the payment is for the order named by ID. The latest At stands,
	// over any claim.
	Assignment Kind = "assignment"
	// Reservation keeps other attempts off the order until At, while this one is pending.
	Reservation Kind = "reservation"
	// Doubt is open while an unsigned word says that a payment which succeeded has failed.
	Doubt Kind = "doubt"
	// Unconfirmed says that the attempt's money counts only as far as a Confirmation bears it out.
	Unconfirmed Kind = "unconfirmed"
	// Confirmation is the attempt as the provider's API tells it, for the order named by ID, if it names one.
	Confirmation Kind = "confirmation"
	// Unsettled says that the provider could not settle an attempt that stood at Stage. A later word with
	// no stage takes it back.
	Unsettled Kind = "unsettled"
)

// Stage is where an attempt, capture, refund or dispute stands in its life.
type Stage string

// The stages. Which of them a kind has, and in what order, is in [lives].
const (
	StagePending    Stage = "pending"
	StageFailed     Stage = "failed"
	StageAuthorized Stage = "authorized"
	StageCancelled  Stage = "cancelled"
	StageSucceeded  Stage = "succeeded"
	StageInquiry    Stage = "inquiry"
	StageOpen       Stage = "open"
	StageWon        Stage = "won"
	StageLost       Stage = "lost"
)

// lives ranks each kind's stages. Won and lost share a rank because either can follow the other.
var lives = map[Kind]map[Stage]int{
	Attempt:      attemptLife,
	Confirmation: attemptLife,
	Doubt:        {StageOpen: 1, StageWon: 2},
	Capture:      {StagePending: 1, StageSucceeded: 2, StageFailed: 3},
	Refund:       {StagePending: 1, StageSucceeded: 2, StageFailed: 3},
	Dispute:      disputeLife,
	Ruling:       disputeLife,
}

var disputeLife = map[Stage]int{StageInquiry: 1, StageOpen: 2, StageWon: 3, StageLost: 3}

var attemptLife = map[Stage]int{StagePending: 1, StageFailed: 2, StageAuthorized: 3, StageCancelled: 4, StageSucceeded: 5}

// A Fact is one word on one subject of a payment. The subject is its Kind and ID.
// Amounts are ISO 4217 minor units, and times are Unix microseconds on the provider's clock, 0 if unknown.
type Fact struct {
	Kind     Kind   `json:"kind"`
	ID       string `json:"id,omitempty"`
	Stage    Stage  `json:"stage,omitempty"`
	Numbered bool   `json:"numbered,omitempty"` // the sender numbers its events, and Version is that number
	Version  int64  `json:"version,omitempty"`
	At       int64  `json:"at,omitempty"`
	Began    int64  `json:"began,omitempty"`
	Amount   int64  `json:"amount,omitempty"`
	Captured int64  `json:"captured,omitempty"`
	Currency string `json:"currency,omitempty"`
}

// idsOf returns the ids that the words of some kinds name.
func idsOf(words []Fact, kinds ...Kind) []string {
	var ids []string
	for _, word := range words {
		if slices.Contains(kinds, word.Kind) {
			ids = append(ids, word.ID)
		}
	}
	return ids
}

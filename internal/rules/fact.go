package rules

import (
	"cmp"
	"slices"
	"sort"
)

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

// compareWords is the ordering guard: it orders two words on one subject, the newer last. Every field takes
// part, so two different words never tie and the result cannot depend on which came first.
func compareWords(a, b Fact) int {
	if a.Numbered && b.Numbered && a.Version != b.Version {
		return cmp.Compare(a.Version, b.Version)
	}
	byTime := cmp.Compare(a.At, b.At)
	if a.Kind == Refund && a.Stage == StageFailed && a.At != 0 && b.At != 0 {
		byTime = -byTime // the first report of a failure dates it, and running totals are judged by that date
	}
	life := lives[a.Kind]
	return cmp.Or(
		cmp.Compare(life[a.Stage], life[b.Stage]),
		byTime,
		compareBools(a.Stage == StageLost, b.Stage == StageLost),
		cmp.Compare(a.Captured, b.Captured),
		cmp.Compare(a.Amount, b.Amount),
		cmp.Compare(a.Began, b.Began),
		cmp.Compare(a.Currency, b.Currency),
		cmp.Compare(a.Stage, b.Stage),
	)
}

// compareSlots orders facts by subject. A subject has two slots: one for its best numbered word and one for
// its best unnumbered word. With a single slot the guard would not be transitive.
func compareSlots(a, b Fact) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID), compareBools(a.Numbered, b.Numbered))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

// Facts is all that is known of a payment: the newest word in each slot, sorted by slot.
// Merging is commutative, associative and idempotent, which is why arrival order does not matter.
type Facts []Fact

// Merge adds words. It reports whether any was kept, and whether any changed what the payment stands at;
// an event that brings no such news is stale.
func (f *Facts) Merge(words []Fact) (kept, news bool) {
	for _, word := range words {
		before := f.standing(word.Kind, word.ID)
		at, found := slices.BinarySearchFunc(*f, word, compareSlots)
		switch {
		case !found:
			*f = slices.Insert(*f, at, word)
		case compareWords(word, (*f)[at]) > 0:
			(*f)[at] = word
		default:
			continue
		}
		kept = true
		news = news || f.isNews(before, f.standing(word.Kind, word.ID))
	}
	return kept, news
}

func (f *Facts) isNews(before, after Fact) bool {
	switch after.Kind {
	case Alias, Unconfirmed:
		return false
	case RefundTotal:
		return after.Amount != before.Amount
	case Approval:
		return after.Amount != before.Amount && after.Amount > f.standing(Attempt, "").Amount
	default:
		return after != before
	}
}

// seek returns where a subject's slots begin, or would. It goes by index, since a Fact is large to copy and
// adding up one payment takes a dozen searches.
func (f *Facts) seek(kind Kind, id string) int {
	all := *f
	return sort.Search(len(all), func(at int) bool { return all[at].Kind > kind || all[at].Kind == kind && all[at].ID >= id })
}

// standing returns the word that stands on a subject, or the zero Fact.
func (f *Facts) standing(kind Kind, id string) Fact {
	all := *f
	var best Fact
	for at := f.seek(kind, id); at < len(all) && all[at].Kind == kind && all[at].ID == id; at++ {
		if best.Kind == "" || compareWords(all[at], best) >= 0 {
			best = all[at]
		}
	}
	return best
}

// subjects returns the standing word on each subject of a kind.
func (f *Facts) subjects(kind Kind) []Fact {
	all := *f
	var words []Fact
	for at := f.seek(kind, ""); at < len(all) && all[at].Kind == kind; at++ {
		last := len(words) - 1
		switch {
		case last < 0 || words[last].ID != all[at].ID:
			words = append(words, all[at])
		case compareWords(all[at], words[last]) >= 0:
			words[last] = all[at]
		}
	}
	return words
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

package stripe

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/rules"
)

// Before this API version, releasing the uncaptured part of a hold is booked as a Refund.
const versionWithoutPhantomRefunds = "2025-03-31"

// A snapshot is an object as it stood at one moment. Its readers return no facts for a status that they
// do not know.
type snapshot struct {
	provider.Object
	eventType  string
	apiVersion string
	at         int64
}

// word starts a fact about the object, with its amount.
func (s snapshot) word(kind rules.Kind) rules.Fact {
	s.Require("amount", "currency")
	return rules.Fact{Kind: kind, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount")}
}

func (s snapshot) amount(field string) int64 {
	return minorUnits(s.Object, field, s.Currency("currency"))
}

func (s snapshot) intent() []rules.Fact {
	attempt := s.word(rules.Attempt)
	attempt.Captured = s.amount("amount_received")
	card := s.Object.Object("payment_method_options").Object("card")
	mayHoldLess := card.Text("request_partial_authorization") == "if_available"

	switch s.Text("status") {
	case "succeeded":
		attempt.Stage = rules.StageSucceeded
		if !s.Has("amount_received") {
			attempt.Captured = attempt.Amount
		}
		if mayHoldLess { // the issuer may have approved no more than this, and only the hold's events tell
			attempt.Amount = attempt.Captured
		}
		if s.booksReleases() && card.Text("request_multicapture") != "if_available" {
			return withPresumedRelease(attempt)
		}
	case "requires_capture":
		attempt.Stage = rules.StageAuthorized
		if s.Has("amount_capturable") {
			attempt.Amount = s.amount("amount_capturable") + attempt.Captured
		}
		if mayHoldLess {
			return []rules.Fact{attempt, s.approval(attempt)}
		}
	case "canceled":
		attempt.Stage = rules.StageCancelled
		return withPresumedRelease(attempt) // in any version: nothing was taken that could be paid back
	case "requires_payment_method", "requires_source": // the second is its name before 2019-02-11
		attempt.Stage = rules.StagePending
		if s.eventType == "payment_intent.payment_failed" || s.Has("last_payment_error") {
			attempt.Stage = rules.StageFailed
		}
	case "requires_confirmation", "requires_action", "requires_source_action", "processing":
		attempt.Stage = rules.StagePending
	default:
		return nil
	}
	return []rules.Fact{attempt}
}

func (s snapshot) charge() []rules.Fact {
	attempt, total := s.word(rules.Attempt), s.word(rules.RefundTotal)
	total.Amount = s.amount("amount_refunded")
	switch s.Text("status") {
	case "pending":
		attempt.Stage = rules.StagePending
		return []rules.Fact{attempt}
	case "failed":
		attempt.Stage = rules.StageFailed
		return []rules.Fact{attempt}
	case "succeeded", "paid": // the second is its name before 2015-02-18
	default:
		return nil
	}

	s.Require("captured")
	attempt.Captured = s.amount("amount_captured")
	switch {
	case s.Bool("captured"):
		attempt.Stage = rules.StageSucceeded
		if !s.Has("amount_captured") {
			attempt.Captured = attempt.Amount
		}
	case attempt.Captured == 0 && (s.eventType == "charge.expired" || s.Bool("refunded")):
		attempt.Stage = rules.StageCancelled
	default: // a hold, or a multicapture under way
		attempt.Stage = rules.StageAuthorized
	}

	if attempt.Captured >= attempt.Amount {
		return []rules.Fact{attempt, total}
	}
	card := s.Object.Object("payment_method_details").Object("card")
	authorization := card.Object("partial_authorization").Text("status")
	if authorization == "partially_authorized" {
		attempt.Amount = minorUnits(card, "amount_authorized", attempt.Currency)
	}
	facts := append(s.withRelease(attempt, total.Amount, card.Object("multicapture").Text("status") == "available"), total)
	if authorization == "partially_authorized" || authorization == "fully_authorized" {
		facts = append(facts, s.approval(attempt))
	}
	return facts
}

// approval keeps what a hold was for, where the intent's success will not repeat it.
func (s snapshot) approval(hold rules.Fact) rules.Fact {
	return rules.Fact{Kind: rules.Approval, At: s.at, Amount: hold.Amount, Currency: hold.Currency}
}

// withRelease adds how much of a Charge's refunded total is only its hold being let go. It judges by the
// amounts where it can, because the version that decides may be that of the request which captured, not
// the event's.
func (s snapshot) withRelease(attempt rules.Fact, refunded int64, multicapture bool) []rules.Fact {
	rest := attempt.Amount - attempt.Captured
	release := rules.Fact{Kind: rules.Release, At: s.at, Currency: attempt.Currency}
	switch {
	case rest <= 0 || attempt.Stage == rules.StageAuthorized:
		return []rules.Fact{attempt}
	case attempt.Stage == rules.StageCancelled, refunded > attempt.Captured && refunded >= rest:
		release.Amount = rest // more than was taken cannot have been paid back
	case refunded < rest: // so it was not booked, and a release of nothing says that
	case multicapture: // books none, and can have real refunds before its last capture
		return []rules.Fact{attempt}
	case refunded == rest && s.eventType == "charge.captured":
		release.Amount = rest
	case s.booksReleases():
		return withPresumedRelease(attempt)
	default:
		return []rules.Fact{attempt}
	}
	return []rules.Fact{attempt, release}
}

// withPresumedRelease adds the uncaptured part of a hold as released. The fact has no time, so whatever a
// Charge's amounts prove stands over it.
func withPresumedRelease(attempt rules.Fact) []rules.Fact {
	if rest := attempt.Amount - attempt.Captured; rest > 0 {
		return []rules.Fact{attempt, {Kind: rules.Release, Amount: rest, Currency: attempt.Currency}}
	}
	return []rules.Fact{attempt}
}

func (s snapshot) booksReleases() bool { return s.apiVersion < versionWithoutPhantomRefunds }

func (s snapshot) session() []rules.Fact {
	attempt := rules.Fact{Kind: rules.Attempt, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount_total")}
	switch paymentStatus := s.Text("payment_status"); {
	case s.eventType == "checkout.session.expired" || s.Text("status") == "expired":
		attempt.Stage = rules.StageCancelled
	case s.eventType == "checkout.session.async_payment_failed":
		attempt.Stage = rules.StageFailed
	case paymentStatus == "paid" && s.Has("amount_total"):
		attempt.Stage, attempt.Captured = rules.StageSucceeded, attempt.Amount
	case paymentStatus == "no_payment_required" && s.Has("amount_total") && attempt.Amount == 0: // a discount took the whole price
		attempt.Stage = rules.StageSucceeded
	default: // the Session still links its order to the intent, whose own events will tell
		attempt.Stage = rules.StagePending
	}
	if !s.Has("currency_conversion") {
		return []rules.Fact{attempt}
	}
	// Adaptive Pricing before 2025-03-31: everything else about this payment is in the buyer's currency.
	conversion := s.Object.Object("currency_conversion")
	conversion.Require("source_currency", "amount_total")
	currency := conversion.Currency("source_currency")
	return []rules.Fact{attempt, {Kind: rules.Conversion, Currency: currency, Amount: minorUnits(conversion, "amount_total", currency)}}
}

var refundStages = map[string]rules.Stage{
	"pending": rules.StagePending, "requires_action": rules.StagePending,
	"succeeded": rules.StageSucceeded, "": rules.StageSucceeded, // old Refunds have no status
	"failed": rules.StageFailed, "canceled": rules.StageFailed,
}

func (s snapshot) refund() []rules.Fact {
	refund := s.word(rules.Refund)
	refund.ID, refund.Began, refund.Stage = s.Text("id"), s.UnixTime("created"), refundStages[s.Text("status")]
	switch {
	case refund.Stage == "":
		return nil
	case s.Text("reason") == "expired_uncaptured_charge": // it says itself that it pays nothing back
		refund.Amount = 0
	}
	return []rules.Fact{refund}
}

var disputeStages = map[string]rules.Stage{
	"warning_needs_response": rules.StageInquiry, "warning_under_review": rules.StageInquiry, "warning_closed": rules.StageInquiry,
	"needs_response": rules.StageOpen, "under_review": rules.StageOpen,
	"won": rules.StageWon, "lost": rules.StageLost,
	"prevented": rules.StageWon, "charge_refunded": rules.StageWon, // over, and the dispute itself took nothing
}

func (s snapshot) dispute() []rules.Fact {
	dispute := s.word(rules.Dispute)
	dispute.ID = cmp.Or(s.Text("id"), s.Link("charge")) // the oldest Disputes have no id, and a Charge had one at most
	if dispute.Stage = disputeStages[s.Text("status")]; dispute.Stage == "" {
		return nil
	}
	return []rules.Fact{dispute}
}

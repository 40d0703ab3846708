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
	switch s.Text("status") {
	case "succeeded":
		attempt.Stage = rules.StageSucceeded
		if !s.Has("amount_received") {
			attempt.Captured = attempt.Amount
		}
	case "requires_capture":
		attempt.Stage = rules.StageAuthorized
		if s.Has("amount_capturable") { // a partial authorization holds less than was asked for
			attempt.Amount = s.amount("amount_capturable") + attempt.Captured
		}
	case "canceled":
		attempt.Stage = rules.StageCancelled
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
	return withRelease(attempt, func() bool {
		card := s.Object.Object("payment_method_options").Object("card")
		return s.booksReleases() && card.Text("request_multicapture") != "if_available"
	})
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
	if attempt.Captured < attempt.Amount {
		card := s.Object.Object("payment_method_details").Object("card")
		if card.Object("partial_authorization").Text("status") == "partially_authorized" {
			attempt.Amount = minorUnits(card, "amount_authorized", attempt.Currency)
		}
	}
	return append(withRelease(attempt, func() bool { return s.chargeBookedRelease(attempt, total.Amount) }), total)
}

// chargeBookedRelease judges by the amounts where it can, because the version that decides may be that of
// the request which captured, not the event's.
func (s snapshot) chargeBookedRelease(attempt rules.Fact, refunded int64) bool {
	rest := attempt.Amount - attempt.Captured
	switch {
	case refunded < rest:
		return false
	case refunded > attempt.Captured, refunded == rest && s.eventType == "charge.captured":
		return true
	default:
		card := s.Object.Object("payment_method_details").Object("card")
		return s.booksReleases() && card.Object("multicapture").Text("status") != "available"
	}
}

func (s snapshot) booksReleases() bool { return s.apiVersion < versionWithoutPhantomRefunds }

// withRelease adds the part of a hold that was let go, if Stripe books it as a Refund. For a cancelled
// hold there is no doubt: nothing was taken that could be paid back.
func withRelease(attempt rules.Fact, booked func() bool) []rules.Fact {
	rest := attempt.Amount - attempt.Captured
	if rest > 0 && (attempt.Stage == rules.StageCancelled || attempt.Stage == rules.StageSucceeded && booked()) {
		return []rules.Fact{attempt, {Kind: rules.Release, Amount: rest, Currency: attempt.Currency}}
	}
	return []rules.Fact{attempt}
}

func (s snapshot) session() []rules.Fact {
	attempt := rules.Fact{Kind: rules.Attempt, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount_total")}
	switch paymentStatus := s.Text("payment_status"); {
	case s.eventType == "checkout.session.expired" || s.Text("status") == "expired":
		attempt.Stage = rules.StageCancelled
	case s.eventType == "checkout.session.async_payment_failed":
		attempt.Stage = rules.StageFailed
	case paymentStatus == "paid" && s.Has("amount_total"):
		attempt.Stage, attempt.Captured = rules.StageSucceeded, attempt.Amount
	case paymentStatus == "no_payment_required" && attempt.Amount == 0: // a discount took the whole price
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

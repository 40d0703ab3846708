package stripe

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// Before this API version, releasing the uncaptured part of a hold is booked as a Refund.
const versionWithoutPhantomRefunds = "2025-03-31"

// A snapshot is an object as it stood at one moment. Its readers return no facts for a status that they
// do not know.
type snapshot struct {
	jsonfield.Object
	eventType  string
	apiVersion string
	at         int64
}

// word starts a fact about the object, with its amount.
func (s snapshot) word(kind payment.Kind) payment.Fact {
	s.Require("amount", "currency")
	return payment.Fact{Kind: kind, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount")}
}

func (s snapshot) amount(field string) int64 {
	return minorUnits(s.Object, field, s.Currency("currency"))
}

func (s snapshot) intent() []payment.Fact {
	attempt := s.word(payment.KindAttempt)
	attempt.Captured = s.amount("amount_received")
	card := s.Object.Object("payment_method_options").Object("card")
	mayHoldLess := card.Text("request_partial_authorization") == "if_available"

	switch s.Text("status") {
	case "succeeded":
		attempt.Stage = payment.StageSucceeded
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
		attempt.Stage = payment.StageAuthorized
		if s.Has("amount_capturable") {
			attempt.Amount = s.amount("amount_capturable") + attempt.Captured
		}
		if mayHoldLess {
			return []payment.Fact{attempt, s.approval(attempt)}
		}
	case "canceled":
		attempt.Stage = payment.StageCancelled
		return withPresumedRelease(attempt) // in any version: nothing was taken that could be paid back
	case "requires_payment_method", "requires_source": // the second is its name before 2019-02-11
		attempt.Stage = payment.StagePending
		if s.eventType == "payment_intent.payment_failed" || s.Has("last_payment_error") {
			attempt.Stage = payment.StageFailed
		}
	case "requires_confirmation", "requires_action", "requires_source_action", "processing":
		attempt.Stage = payment.StagePending
	default:
		return nil
	}
	return []payment.Fact{attempt}
}

func (s snapshot) charge() []payment.Fact {
	attempt, total := s.word(payment.KindAttempt), s.word(payment.KindRefundTotal)
	total.Amount = s.amount("amount_refunded")
	switch s.Text("status") {
	case "pending":
		attempt.Stage = payment.StagePending
		return []payment.Fact{attempt}
	case "failed":
		attempt.Stage = payment.StageFailed
		return []payment.Fact{attempt}
	case "succeeded", "paid": // the second is its name before 2015-02-18
	default:
		return nil
	}

	s.Require("captured")
	attempt.Captured = s.amount("amount_captured")
	switch {
	case s.Bool("captured"):
		attempt.Stage = payment.StageSucceeded
		if !s.Has("amount_captured") {
			attempt.Captured = attempt.Amount
		}
	case attempt.Captured == 0 && (s.eventType == "charge.expired" || s.Bool("refunded")):
		attempt.Stage = payment.StageCancelled
	default: // a hold, or a multicapture under way
		attempt.Stage = payment.StageAuthorized
	}

	if attempt.Captured >= attempt.Amount {
		return []payment.Fact{attempt, total}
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
func (s snapshot) approval(hold payment.Fact) payment.Fact {
	return payment.Fact{Kind: payment.KindApproval, At: s.at, Amount: hold.Amount, Currency: hold.Currency}
}

// withRelease adds how much of a Charge's refunded total is only its hold being let go. It judges by the
// amounts where it can, because the version that decides may be that of the request which captured, not
// the event's.
func (s snapshot) withRelease(attempt payment.Fact, refunded int64, multicapture bool) []payment.Fact {
	rest := attempt.Amount - attempt.Captured
	release := payment.Fact{Kind: payment.KindRelease, At: s.at, Currency: attempt.Currency}
	switch {
	case rest <= 0 || attempt.Stage == payment.StageAuthorized:
		return []payment.Fact{attempt}
	case attempt.Stage == payment.StageCancelled, refunded > attempt.Captured && refunded >= rest:
		release.Amount = rest // more than was taken cannot have been paid back
	case refunded < rest: // so it was not booked, and a release of nothing says that
	case multicapture: // books none, and can have real refunds before its last capture
		return []payment.Fact{attempt}
	case refunded == rest && s.eventType == "charge.captured":
		release.Amount = rest
	case s.booksReleases():
		return withPresumedRelease(attempt)
	default:
		return []payment.Fact{attempt}
	}
	return []payment.Fact{attempt, release}
}

// withPresumedRelease adds the uncaptured part of a hold as released. The fact has no time, so whatever a
// Charge's amounts prove stands over it.
func withPresumedRelease(attempt payment.Fact) []payment.Fact {
	if rest := attempt.Amount - attempt.Captured; rest > 0 {
		return []payment.Fact{attempt, {Kind: payment.KindRelease, Amount: rest, Currency: attempt.Currency}}
	}
	return []payment.Fact{attempt}
}

func (s snapshot) booksReleases() bool { return s.apiVersion < versionWithoutPhantomRefunds }

func (s snapshot) session() []payment.Fact {
	attempt := payment.Fact{Kind: payment.KindAttempt, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount_total")}
	switch paymentStatus := s.Text("payment_status"); {
	case s.eventType == "checkout.session.expired" || s.Text("status") == "expired":
		attempt.Stage = payment.StageCancelled
	case s.eventType == "checkout.session.async_payment_failed":
		attempt.Stage = payment.StageFailed
	case paymentStatus == "paid" && s.Has("amount_total"):
		attempt.Stage, attempt.Captured = payment.StageSucceeded, attempt.Amount
	case paymentStatus == "no_payment_required" && s.Has("amount_total") && attempt.Amount == 0: // a discount took the whole price
		attempt.Stage = payment.StageSucceeded
	default: // the Session still links its order to the intent, whose own events will tell
		attempt.Stage = payment.StagePending
	}
	if !s.Has("currency_conversion") {
		return []payment.Fact{attempt}
	}
	// Adaptive Pricing before 2025-03-31: everything else about this payment is in the buyer's currency.
	conversion := s.Object.Object("currency_conversion")
	conversion.Require("source_currency", "amount_total")
	currency := conversion.Currency("source_currency")
	return []payment.Fact{attempt, {Kind: payment.KindConversion, Currency: currency, Amount: minorUnits(conversion, "amount_total", currency)}}
}

var refundStages = map[string]payment.Stage{
	"pending": payment.StagePending, "requires_action": payment.StagePending,
	"succeeded": payment.StageSucceeded, "": payment.StageSucceeded, // old Refunds have no status
	"failed": payment.StageFailed, "canceled": payment.StageFailed,
}

func (s snapshot) refund() []payment.Fact {
	refund := s.word(payment.KindRefund)
	refund.ID, refund.Began, refund.Stage = s.Text("id"), s.UnixTime("created"), refundStages[s.Text("status")]
	switch {
	case refund.Stage == "":
		return nil
	case s.Text("reason") == "expired_uncaptured_charge": // it says itself that it pays nothing back
		refund.Amount = 0
	}
	return []payment.Fact{refund}
}

var disputeStages = map[string]payment.Stage{
	"warning_needs_response": payment.StageInquiry, "warning_under_review": payment.StageInquiry, "warning_closed": payment.StageInquiry,
	"needs_response": payment.StageOpen, "under_review": payment.StageOpen,
	"won": payment.StageWon, "lost": payment.StageLost,
	"prevented": payment.StageWon, "charge_refunded": payment.StageWon, // over, and the dispute itself took nothing
}

func (s snapshot) dispute() []payment.Fact {
	dispute := s.word(payment.KindDispute)
	dispute.ID = cmp.Or(s.Text("id"), s.Link("charge")) // the oldest Disputes have no id, and a Charge had one at most
	if dispute.Stage = disputeStages[s.Text("status")]; dispute.Stage == "" {
		return nil
	}
	return []payment.Fact{dispute}
}

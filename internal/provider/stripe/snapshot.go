package stripe

import (
	"cmp"

	"github.com/tillwire/tillwire/internal/core/order"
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
func (s snapshot) word(kind order.Kind) order.Fact {
	s.Require("amount", "currency")
	return order.Fact{Kind: kind, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount")}
}

func (s snapshot) amount(field string) int64 {
	return minorUnits(s.Object, field, s.Currency("currency"))
}

func (s snapshot) intent() []order.Fact {
	attempt := s.word(order.Attempt)
	attempt.Captured = s.amount("amount_received")
	card := s.Object.Object("payment_method_options").Object("card")
	mayHoldLess := card.Text("request_partial_authorization") == "if_available"

	switch s.Text("status") {
	case "succeeded":
		attempt.Stage = order.StageSucceeded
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
		attempt.Stage = order.StageAuthorized
		if s.Has("amount_capturable") {
			attempt.Amount = s.amount("amount_capturable") + attempt.Captured
		}
		if mayHoldLess {
			return []order.Fact{attempt, s.approval(attempt)}
		}
	case "canceled":
		attempt.Stage = order.StageCancelled
		return withPresumedRelease(attempt) // in any version: nothing was taken that could be paid back
	case "requires_payment_method", "requires_source": // the second is its name before 2019-02-11
		attempt.Stage = order.StagePending
		if s.eventType == "payment_intent.payment_failed" || s.Has("last_payment_error") {
			attempt.Stage = order.StageFailed
		}
	case "requires_confirmation", "requires_action", "requires_source_action", "processing":
		attempt.Stage = order.StagePending
	default:
		return nil
	}
	return []order.Fact{attempt}
}

func (s snapshot) charge() []order.Fact {
	attempt, total := s.word(order.Attempt), s.word(order.RefundTotal)
	total.Amount = s.amount("amount_refunded")
	switch s.Text("status") {
	case "pending":
		attempt.Stage = order.StagePending
		return []order.Fact{attempt}
	case "failed":
		attempt.Stage = order.StageFailed
		return []order.Fact{attempt}
	case "succeeded", "paid": // the second is its name before 2015-02-18
	default:
		return nil
	}

	s.Require("captured")
	attempt.Captured = s.amount("amount_captured")
	switch {
	case s.Bool("captured"):
		attempt.Stage = order.StageSucceeded
		if !s.Has("amount_captured") {
			attempt.Captured = attempt.Amount
		}
	case attempt.Captured == 0 && (s.eventType == "charge.expired" || s.Bool("refunded")):
		attempt.Stage = order.StageCancelled
	default: // a hold, or a multicapture under way
		attempt.Stage = order.StageAuthorized
	}

	if attempt.Captured >= attempt.Amount {
		return []order.Fact{attempt, total}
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
func (s snapshot) approval(hold order.Fact) order.Fact {
	return order.Fact{Kind: order.Approval, At: s.at, Amount: hold.Amount, Currency: hold.Currency}
}

// withRelease adds how much of a Charge's refunded total is only its hold being let go. It judges by the
// amounts where it can, because the version that decides may be that of the request which captured, not
// the event's.
func (s snapshot) withRelease(attempt order.Fact, refunded int64, multicapture bool) []order.Fact {
	rest := attempt.Amount - attempt.Captured
	release := order.Fact{Kind: order.Release, At: s.at, Currency: attempt.Currency}
	switch {
	case rest <= 0 || attempt.Stage == order.StageAuthorized:
		return []order.Fact{attempt}
	case attempt.Stage == order.StageCancelled, refunded > attempt.Captured && refunded >= rest:
		release.Amount = rest // more than was taken cannot have been paid back
	case refunded < rest: // so it was not booked, and a release of nothing says that
	case multicapture: // books none, and can have real refunds before its last capture
		return []order.Fact{attempt}
	case refunded == rest && s.eventType == "charge.captured":
		release.Amount = rest
	case s.booksReleases():
		return withPresumedRelease(attempt)
	default:
		return []order.Fact{attempt}
	}
	return []order.Fact{attempt, release}
}

// withPresumedRelease adds the uncaptured part of a hold as released. The fact has no time, so whatever a
// Charge's amounts prove stands over it.
func withPresumedRelease(attempt order.Fact) []order.Fact {
	if rest := attempt.Amount - attempt.Captured; rest > 0 {
		return []order.Fact{attempt, {Kind: order.Release, Amount: rest, Currency: attempt.Currency}}
	}
	return []order.Fact{attempt}
}

func (s snapshot) booksReleases() bool { return s.apiVersion < versionWithoutPhantomRefunds }

func (s snapshot) session() []order.Fact {
	attempt := order.Fact{Kind: order.Attempt, At: s.at, Currency: s.Currency("currency"), Amount: s.amount("amount_total")}
	switch paymentStatus := s.Text("payment_status"); {
	case s.eventType == "checkout.session.expired" || s.Text("status") == "expired":
		attempt.Stage = order.StageCancelled
	case s.eventType == "checkout.session.async_payment_failed":
		attempt.Stage = order.StageFailed
	case paymentStatus == "paid" && s.Has("amount_total"):
		attempt.Stage, attempt.Captured = order.StageSucceeded, attempt.Amount
	case paymentStatus == "no_payment_required" && s.Has("amount_total") && attempt.Amount == 0: // a discount took the whole price
		attempt.Stage = order.StageSucceeded
	default: // the Session still links its order to the intent, whose own events will tell
		attempt.Stage = order.StagePending
	}
	if !s.Has("currency_conversion") {
		return []order.Fact{attempt}
	}
	// Adaptive Pricing before 2025-03-31: everything else about this payment is in the buyer's currency.
	conversion := s.Object.Object("currency_conversion")
	conversion.Require("source_currency", "amount_total")
	currency := conversion.Currency("source_currency")
	return []order.Fact{attempt, {Kind: order.Conversion, Currency: currency, Amount: minorUnits(conversion, "amount_total", currency)}}
}

var refundStages = map[string]order.Stage{
	"pending": order.StagePending, "requires_action": order.StagePending,
	"succeeded": order.StageSucceeded, "": order.StageSucceeded, // old Refunds have no status
	"failed": order.StageFailed, "canceled": order.StageFailed,
}

func (s snapshot) refund() []order.Fact {
	refund := s.word(order.Refund)
	refund.ID, refund.Began, refund.Stage = s.Text("id"), s.UnixTime("created"), refundStages[s.Text("status")]
	switch {
	case refund.Stage == "":
		return nil
	case s.Text("reason") == "expired_uncaptured_charge": // it says itself that it pays nothing back
		refund.Amount = 0
	}
	return []order.Fact{refund}
}

var disputeStages = map[string]order.Stage{
	"warning_needs_response": order.StageInquiry, "warning_under_review": order.StageInquiry, "warning_closed": order.StageInquiry,
	"needs_response": order.StageOpen, "under_review": order.StageOpen,
	"won": order.StageWon, "lost": order.StageLost,
	"prevented": order.StageWon, "charge_refunded": order.StageWon, // over, and the dispute itself took nothing
}

func (s snapshot) dispute() []order.Fact {
	dispute := s.word(order.Dispute)
	dispute.ID = cmp.Or(s.Text("id"), s.Link("charge")) // the oldest Disputes have no id, and a Charge had one at most
	if dispute.Stage = disputeStages[s.Text("status")]; dispute.Stage == "" {
		return nil
	}
	return []order.Fact{dispute}
}

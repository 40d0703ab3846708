package stripe

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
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

// money returns the object's own amount, which it must have.
func (s snapshot) money() money.Amount {
	s.Require("amount", "currency")
	return amountIn(s.Object, "amount", s.Currency("currency"))
}

func (s snapshot) amount(field string) int64 {
	return amountIn(s.Object, field, s.Currency("currency")).Units
}

func (s snapshot) intent() []payment.Fact {
	facts := s.intentAttempt()
	awaitsNotice := s.Object.Object("processing").Object("card").Has("customer_notification") // an Indian card's mandate takes 26 hours
	switch status := s.Text("status"); {
	case status == "succeeded", status == "requires_capture":
		return append(facts, s.intentPrice()...)
	case facts != nil && (status == "processing" && (awaitsNotice || s.mayTakeDays()) || s.eventType == "payment_intent.partially_funded"):
		return append(facts, payment.Delayed())
	default:
		return facts
	}
}

func (s snapshot) intentAttempt() []payment.Fact {
	attempt := payment.Attempt(payment.StagePending, s.money(), s.amount("amount_received"), s.at)
	card := s.Object.Object("payment_method_options").Object("card")
	mayHoldLess := card.Text("request_partial_authorization") == "if_available"

	switch s.Text("status") {
	case "succeeded":
		attempt.Stage = payment.StageSucceeded
		if !s.Has("amount_received") {
			attempt.Captured = attempt.Amount
		}
		if mayHoldLess { // the issuer may have approved no more than this, and only the hold's events say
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
		if mayHoldLess { // the intent's success will not repeat what the hold was for
			return []payment.Fact{attempt, payment.Approval(attempt.Money(), s.at)}
		}
	case "canceled":
		if s.Has("invoice") && s.Text("cancellation_reason") != "void_invoice" {
			break // its invoice may have been paid outside Stripe, and says itself how it ended
		}
		attempt.Stage = payment.StageCancelled
		return withPresumedRelease(attempt) // in any version: nothing was taken that could be paid back
	case "requires_payment_method", "requires_source": // the second is its name before 2019-02-11
		if s.eventType == "payment_intent.payment_failed" || s.Has("last_payment_error") {
			attempt.Stage = payment.StageFailed
		}
	case "requires_confirmation", "requires_action", "requires_source_action", "processing": // still pending
	default:
		return nil
	}
	return []payment.Fact{attempt}
}

func (s snapshot) charge() []payment.Fact {
	attempt := payment.Attempt(payment.StagePending, s.money(), 0, s.at)
	total := payment.RefundTotal(amountIn(s.Object, "amount_refunded", attempt.Currency), s.at)
	switch s.Text("status") {
	case "pending":
		if !isImmediate(s.Object.Object("payment_method_details").Text("type")) {
			return []payment.Fact{attempt, payment.Delayed()}
		}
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
	default: // a hold, or a multicapture in progress
		attempt.Stage = payment.StageAuthorized
	}

	if attempt.Captured >= attempt.Amount {
		return []payment.Fact{attempt, total}
	}
	card := s.Object.Object("payment_method_details").Object("card")
	authorization := card.Object("partial_authorization").Text("status")
	if authorization == "partially_authorized" {
		attempt.Amount = amountIn(card, "amount_authorized", attempt.Currency).Units
	}
	facts := append(s.withRelease(attempt, total.Amount, card.Object("multicapture").Text("status") == "available"), total)
	if authorization == "partially_authorized" || authorization == "fully_authorized" {
		facts = append(facts, payment.Approval(attempt.Money(), s.at))
	}
	return facts
}

// withRelease adds how much of a Charge's refunded total is only its hold being released. It judges by the
// amounts where it can, because the version that decides may be that of the request which captured, not
// the event's.
func (s snapshot) withRelease(attempt payment.Fact, refunded int64, multicapture bool) []payment.Fact {
	rest := attempt.Amount - attempt.Captured
	released := money.Amount{Currency: attempt.Currency}
	switch {
	case rest <= 0 || attempt.Stage == payment.StageAuthorized:
		return []payment.Fact{attempt}
	case attempt.Stage == payment.StageCancelled, refunded > attempt.Captured && refunded >= rest:
		released.Units = rest // more than was taken cannot have been paid back
	case refunded < rest: // so it was not booked, and a release of nothing says that
	case multicapture: // books none, and can have real refunds before its last capture
		return []payment.Fact{attempt}
	case refunded == rest && s.eventType == "charge.captured":
		released.Units = rest
	case s.booksReleases():
		return withPresumedRelease(attempt)
	default:
		return []payment.Fact{attempt}
	}
	return []payment.Fact{attempt, payment.Release(released, s.at)}
}

// withPresumedRelease adds the uncaptured part of a hold as released, unless a Charge's amounts prove otherwise.
func withPresumedRelease(attempt payment.Fact) []payment.Fact {
	if rest := attempt.Amount - attempt.Captured; rest > 0 {
		return []payment.Fact{attempt, payment.PresumedRelease(money.Amount{Units: rest, Currency: attempt.Currency})}
	}
	return []payment.Fact{attempt}
}

func (s snapshot) booksReleases() bool { return s.apiVersion < versionWithoutPhantomRefunds }

// mayTakeDays reports whether an intent or a Session takes any method whose result can come days later.
func (s snapshot) mayTakeDays() bool {
	methods := s.Lenient().Texts("payment_method_types", jsonfield.MaxItems)
	return len(methods) == 0 || slices.ContainsFunc(methods, func(method string) bool { return !isImmediate(method) })
}

func isImmediate(method string) bool {
	return method == "card" || method == "card_present" || method == "interac_present" || method == "link"
}

var refundStages = map[string]payment.Stage{
	"pending": payment.StagePending, "requires_action": payment.StagePending,
	"succeeded": payment.StageSucceeded, "": payment.StageSucceeded, // old Refunds have no status
	"failed": payment.StageFailed, "canceled": payment.StageFailed,
}

func (s snapshot) refund() []payment.Fact {
	amount, id, createdAt := s.money(), s.Text("id"), s.UnixTime("created")
	refund := payment.Refund(id, refundStages[s.Text("status")], amount, createdAt, s.at)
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
	amount := s.money()
	id := cmp.Or(s.Text("id"), s.Link("charge")) // the oldest Disputes have no id, and a Charge had one at most
	stage := disputeStages[s.Text("status")]
	if stage == "" {
		return nil
	}
	return []payment.Fact{payment.Dispute(id, stage, amount, s.at)}
}

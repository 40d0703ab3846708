package stripe_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/permute"
)

// The payloads are of order A, for 5000 USD, and its intent pi_1 with the Charge ch_1. Each builder takes
// the event's time in seconds first.
const (
	newVersion = "2026-05-27.dahlia"
	asked      = `"amount":5000,"currency":"usd","metadata":{"order_id":"A"}`
	links      = `"payment_intent":"pi_1","charge":"ch_1"`
)

func envelope(at int, eventType, object string) string {
	return fmt.Sprintf(`{"id":"evt_1","object":"event","livemode":true,"api_version":%q,"created":%d,"type":%q,"data":{"object":{%s}}}`,
		newVersion, at, eventType, strings.TrimSuffix(object, ","))
}

func intent(at int, verb, status, more string) string {
	return envelope(at, "payment_intent."+verb,
		fmt.Sprintf(`"object":"payment_intent","id":"pi_1","latest_charge":"ch_1",%s,"status":%q,%s`, asked, status, more))
}

func charge(at int, verb string, captured, refunded int) string {
	return envelope(at, "charge."+verb, fmt.Sprintf(`"object":"charge","id":"ch_1","payment_intent":"pi_1",%s,"status":"succeeded",`+
		`"captured":%t,"amount_captured":%d,"refunded":%t,"amount_refunded":%d`, asked, captured > 0, captured, refunded == 5000, refunded))
}

func session(at int, verb, paymentStatus string) string {
	return envelope(at, "checkout.session."+verb, fmt.Sprintf(`"object":"checkout.session","id":"cs_1","payment_intent":"pi_1",`+
		`"client_reference_id":"A","amount_total":5000,"currency":"usd","payment_status":%q`, paymentStatus))
}

// refund reports a Refund that was made at second 5.
func refund(at int, id, status string, amount int) string {
	return envelope(at, "refund.updated",
		fmt.Sprintf(`"object":"refund","id":%q,%s,"created":5,"status":%q,"amount":%d,"currency":"usd"`, id, links, status, amount))
}

func dispute(at int, status string, amount int) string {
	return envelope(at, "charge.dispute.updated",
		fmt.Sprintf(`"object":"dispute","id":"dp_1",%s,"status":%q,"amount":%d,"currency":"usd"`, links, status, amount))
}

func old(body string) string           { return edit(body, newVersion, "2020-08-27") }
func anonymous(body string) string     { return edit(body, `{"order_id":"A"}`, `{}`) }
func withoutIntent(body string) string { return edit(body, `"pi_1"`, "null") }
func inEuros(body string) string       { return strings.ReplaceAll(edit(body, "usd", "eur"), "5000", "4000") }
func with(body, fields string) string  { return edit(body, `"currency":`, fields+`,"currency":`) }

func card(body, fields string) string {
	if strings.Contains(body, `"object":"charge"`) {
		return with(body, `"payment_method_details":{"card":{`+fields+`}}`)
	}
	return with(body, `"payment_method_options":{"card":{`+fields+`}}`)
}

var (
	intentSucceeded = intent(2, "succeeded", "succeeded", `"amount_received":5000`)
	intentHeld      = intent(1, "amount_capturable_updated", "requires_capture", `"amount_capturable":5000,"amount_received":0`)
	intentPartly    = intent(5, "succeeded", "succeeded", `"amount_received":3500`)
	intentCancelled = intent(5, "canceled", "canceled", "")
	intentFailed    = intent(1, "payment_failed", "requires_payment_method", `"last_payment_error":{"code":"card_declined"}`)
	chargeSucceeded = charge(2, "succeeded", 5000, 0)
	chargeFailed    = edit(edit(charge(1, "failed", 0, 0), "succeeded", "failed"), "ch_1", "ch_0")
	restRefund      = refund(5, "re_rest", "succeeded", 1500) // the size of what intentPartly leaves
)

const (
	multicapture   = `"multicapture":{"status":"available"}`
	mayHoldLess    = `"request_partial_authorization":"if_available"`
	heldLess       = `"partial_authorization":{"status":"partially_authorized"},"amount_authorized":3500`
	heldInFull     = `"partial_authorization":{"status":"fully_authorized"},"amount_authorized":5000`
	fromUSDollars  = `"currency_conversion":{"source_currency":"usd","amount_total":5000}`
	listingCharges = `"charges":{"data":[{"id":"ch_1"}]}`
)

// A story ends the same in whatever order its events arrive: status, captured/refunded, and open reviews.
type story struct {
	name, want string
	events     []string
}

func newStory(name, want string, events ...string) story { return story{name, want, events} }

var stories = []story{
	newStory("three objects report one payment", "paid 5000/0",
		intent(1, "created", "requires_payment_method", ""), intentSucceeded, chargeSucceeded, session(3, "completed", "paid")),
	newStory("a decline", "failed 0/0", intent(1, "created", "requires_payment_method", ""), intentFailed, chargeFailed),
	newStory("a decline and a success in one second", "paid 5000/0", intentFailed, chargeFailed, charge(1, "succeeded", 5000, 0)),
	newStory("a delayed method in progress", "pending 0/0", intent(1, "processing", "processing", ""), session(1, "completed", "unpaid")),
	newStory("a delayed method pays", "paid 5000/0", session(1, "completed", "unpaid"), session(9, "async_payment_succeeded", "paid")),
	newStory("a delayed method fails", "failed 0/0", session(1, "completed", "unpaid"), session(9, "async_payment_failed", "unpaid")),
	newStory("two intents pay one order", "paid 10000/0 overpaid", intentSucceeded, edit(edit(intentSucceeded, "pi_1", "pi_2"), "ch_1", "ch_2")),
	newStory("another currency", "pending 0/0 currency_mismatch", inEuros(intentSucceeded)),

	newStory("only the session names the order", "partially_refunded 5000/100",
		session(3, "completed", "paid"), anonymous(intentSucceeded), anonymous(chargeSucceeded), refund(5, "re_1", "succeeded", 100)),
	newStory("an abandoned session", "cancelled 0/0", withoutIntent(session(9, "expired", "unpaid"))),
	newStory("an abandoned session and a paid one", "paid 5000/0",
		withoutIntent(session(9, "expired", "unpaid")), edit(session(3, "completed", "paid"), "cs_1", "cs_2")),
	newStory("a payment link for a cheaper thing", "pending 100/0 underpaid", edit(session(3, "completed", "paid"), "5000", "100")),
	newStory("a Session for nothing pays no order", "pending 0/0 underpaid", withoutIntent(edit(session(3, "completed", "no_payment_required"), "5000", "0"))),
	newStory("adaptive pricing, half refunded", "partially_refunded 5000/2500",
		with(inEuros(session(3, "completed", "paid")), fromUSDollars), inEuros(intentSucceeded), inEuros(refund(5, "re_1", "succeeded", 2000))),

	newStory("a hold", "authorized 0/0", intentHeld, charge(1, "succeeded", 0, 0)),
	newStory("a hold captured", "paid 5000/0", intentHeld, charge(1, "succeeded", 0, 0), charge(2, "captured", 5000, 0), intentSucceeded),
	newStory("a hold cancelled", "cancelled 0/0", intentHeld, intentCancelled),
	newStory("a hold cancelled, with a phantom refund", "cancelled 0/0",
		old(intentHeld), old(intentCancelled), old(charge(5, "refunded", 0, 5000)), refund(5, "re_1", "succeeded", 5000)),
	newStory("a hold lapses", "cancelled 0/0", old(charge(1, "succeeded", 0, 0)), old(charge(5, "expired", 0, 5000)),
		with(refund(5, "re_1", "succeeded", 5000), `"reason":"expired_uncaptured_charge"`)),
	newStory("a partial capture", "paid 3500/0", intentHeld, intentPartly, charge(5, "captured", 3500, 0)),
	newStory("a partial capture, then a refund the size of the rest", "partially_refunded 3500/1500",
		intentPartly, charge(6, "refunded", 3500, 1500), restRefund),
	newStory("a phantom refund", "paid 3500/0",
		old(intentPartly), old(charge(5, "captured", 3500, 1500)), old(charge(5, "refunded", 3500, 1500)), restRefund),
	newStory("a phantom refund, with no Charge events", "paid 3500/0", old(intentPartly), restRefund),
	newStory("a phantom refund and a real one of its size", "partially_refunded 3500/1500",
		old(intentPartly), restRefund, refund(6, "re_2", "succeeded", 1500), old(charge(6, "refunded", 3500, 3000))),
	newStory("a phantom refund, then all the rest", "refunded 3500/3500", old(intentPartly), old(charge(6, "refunded", 3500, 5000))),
	newStory("an old client captures for a new endpoint", "paid 3500/0", charge(5, "captured", 3500, 1500), charge(5, "refunded", 3500, 1500), restRefund),
	newStory("a new client captures for an old endpoint", "partially_refunded 3500/1500",
		old(intentPartly), old(charge(5, "captured", 3500, 0)), old(charge(6, "refunded", 3500, 1500)), restRefund),
	newStory("a multicapture in progress", "paid 2000/0", intentHeld,
		intent(2, "amount_capturable_updated", "requires_capture", `"amount_capturable":3000,"amount_received":2000`),
		edit(charge(2, "updated", 2000, 0), `"captured":true`, `"captured":false`)),
	newStory("a multicapture that refunded the size of its rest", "partially_refunded 3500/1500",
		old(card(intentPartly, `"request_multicapture":"if_available"`)), old(card(charge(6, "captured", 3500, 1500), multicapture)), restRefund),
	newStory("an overcapture", "paid 5500/0 overpaid", intentHeld, intent(2, "succeeded", "succeeded", `"amount_received":5500`)),
	newStory("the issuer approves a part", "pending 3500/0 underpaid",
		card(edit(intentHeld, `capturable":5000`, `capturable":3500`), mayHoldLess), card(intentPartly, mayHoldLess), card(charge(5, "captured", 3500, 0), heldLess)),
	newStory("the issuer approves all, by the intent", "paid 3500/0", card(intentHeld, mayHoldLess), card(intentPartly, mayHoldLess)),
	newStory("the issuer approves all, by the Charge", "paid 3500/0", card(charge(4, "captured", 3500, 0), heldInFull), card(intentPartly, mayHoldLess)),

	newStory("one refund reported three ways", "partially_refunded 5000/1000",
		intentSucceeded, refund(5, "re_1", "pending", 1000), charge(5, "refunded", 5000, 1000), refund(6, "re_1", "succeeded", 1000)),
	newStory("two totals in one second", "refunded 5000/5000", chargeSucceeded, charge(5, "refunded", 5000, 1000), charge(5, "refunded", 5000, 5000)),
	newStory("a refund fails at the bank", "paid 5000/0",
		intentSucceeded, refund(5, "re_1", "succeeded", 5000), charge(5, "refunded", 5000, 5000), refund(9, "re_1", "failed", 5000)),
	newStory("a refund is cancelled and made again", "partially_refunded 5000/1000",
		charge(5, "refunded", 5000, 1000), refund(7, "re_1", "canceled", 1000), charge(8, "refunded", 5000, 1000)),
	newStory("a Charge with no intent", "refunded 5000/5000", withoutIntent(chargeSucceeded), withoutIntent(refund(5, "re_1", "succeeded", 5000))),
	newStory("a refund names only the Charge", "refunded 5000/5000", intentSucceeded, withoutIntent(refund(5, "re_1", "succeeded", 5000))),

	newStory("an inquiry", "paid 5000/0", intentSucceeded, dispute(5, "warning_needs_response", 5000), dispute(9, "warning_closed", 5000)),
	newStory("an inquiry escalates", "disputed 5000/0", intentSucceeded, dispute(5, "warning_under_review", 5000), dispute(5, "needs_response", 5000)),
	newStory("a dispute is won", "paid 5000/0", intentSucceeded, dispute(5, "under_review", 5000), dispute(9, "won", 5000)),
	newStory("a late win", "paid 5000/0", intentSucceeded, dispute(5, "lost", 5000), dispute(9, "won", 5000)),
	newStory("a dispute for more than was kept", "charged_back 5000/1000", charge(5, "refunded", 5000, 1000), dispute(9, "lost", 5100)),
	newStory("an old dispute names only the Charge", "charged_back 5000/0",
		old(edit(intentSucceeded, `"latest_charge":"ch_1"`, listingCharges)), withoutIntent(dispute(9, "lost", 5000))),
}

func TestStoriesEndTheSameInEveryOrder(t *testing.T) {
	webhook := webhookWith(t, "")
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			var reports []payment.Report
			for _, body := range story.events {
				report := readOne(t, webhook, body).Report
				Must(t, report.Validate())
				reports = append(reports, report)
			}
			for _, arrival := range permute.All(reports) {
				if got := endOf(t, slices.Concat(arrival, arrival)); got != story.want {
					t.Fatalf("in the order %+v: got %q, want %q", arrival, got, story.want)
				}
			}
		})
	}
}

func TestASessionWithNoTotalPaysNothing(t *testing.T) {
	for _, status := range []string{"paid", "no_payment_required"} {
		report := readOne(t, webhookWith(t, ""), edit(session(1, "completed", status), "5000", "null")).Report
		Equal(t, status, report.Facts[0].Stage, payment.StagePending)
	}
}

// endOf returns where order A ends. A forbidden move counts as made, since the order of arrival decides
// whether it was forbidden.
func endOf(t *testing.T, reports []payment.Report) string {
	t.Helper()
	set, now := order.NewWorkingSet(order.Policy{}, order.Rows{}), time.Unix(100, 0)
	o := set.Order("A")
	terms, err := o.Register(order.Registration{Amount: 5000, Currency: "USD"}, false, now)
	Must(t, err)
	set.SetTerms("A", *terms)
	for _, report := range reports {
		set.Merge("stripe", report)
		set.Derive(now)
	}
	status, reviews := o.Status, ""
	for _, review := range o.Reviews {
		status = cmp.Or(review.Proposed, status)
		if review.Reason != order.ForbiddenTransition {
			reviews += " " + string(review.Reason)
		}
	}
	return fmt.Sprintf("%s %d/%d%s", status, o.Captured, o.Refunded, reviews)
}

package stripe_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/permute"
)

// A flow is what happens to order A, of 5000 USD, with its events in the order in which they happened.
type flow struct {
	name, want string
	events     []string
	keys       string // of the endpoint
	// webhooksOnly is for objects in a shape that the API's version does not have, and for what the API does not show.
	webhooksOnly bool
}

func newFlow(name, want string, events ...string) flow {
	return flow{name: name, want: want, events: events}
}

func (f flow) with(keys string) flow { f.keys = keys; return f }
func (f flow) withoutAPI() flow      { f.webhooksOnly = true; return f }

// A shop holds the rules' state while a flow is played.
type shop struct {
	set      *order.WorkingSet
	payments map[string]bool
}

func newShop(t *testing.T) shop {
	s := shop{order.NewWorkingSet(order.Policy{}, order.Rows{}), map[string]bool{}}
	terms, err := s.set.Order("A").Register(order.Registration{Amount: 5000, Currency: "USD"}, false, time.Unix(100, 0))
	Must(t, err)
	s.set.SetTerms("A", *terms)
	s.set.Derive(time.Unix(100, 0))
	return s
}

func (s shop) apply(report payment.Report) {
	s.set.Merge("stripe", report)
	s.set.Derive(time.Unix(100, 0))
	s.payments[report.Payment] = true
}

// record applies what is new in the API's answer, as the reconciler does, and counts those facts.
func (s shop) record(findings []provider.Finding, confirm bool) (count int) {
	for _, finding := range findings {
		facts := s.set.NewFacts("stripe", finding.Report, confirm)
		s.apply(payment.Report{Payment: finding.Payment, Facts: facts})
		count += len(facts)
	}
	return count
}

func (s shop) known() (payments []*payment.Payment) {
	for _, id := range slices.Sorted(maps.Keys(s.payments)) {
		if p := s.set.Payment(payment.Key{Source: "stripe", ID: id}); !slices.Contains(payments, p) {
			payments = append(payments, p)
		}
	}
	return payments
}

// String gives each order's status, captured/refunded, adjustments and reviews, and then the money that is for no order.
func (s shop) String() string {
	var parts []string
	for _, id := range []string{"A", "in_2"} {
		o := s.set.Order(id)
		if !o.Exists() {
			continue
		}
		text := fmt.Sprintf("%s %d/%d", o.Status, o.Captured, o.Refunded)
		for _, adjustment := range o.Bill(s.set.PaymentsOf(id)).Adjustments {
			text += fmt.Sprintf(" %s%+d", adjustment.Kind, adjustment.Amount)
		}
		for _, review := range o.Reviews {
			text += " ?" + string(review.Reason)
		}
		if id != "A" {
			text = fmt.Sprintf("%s for %d is %s", id, *o.Amount, text)
		}
		parts = append(parts, text)
	}
	for _, p := range s.known() {
		if _, renewal := p.Renewal(); p.OrderID == "" && !renewal && p.Totals("").Captured > 0 {
			parts = append(parts, "unattached"+strings.Join(append([]string{""}, p.UnusedKeys()...), " "))
		}
	}
	return strings.Join(parts, "; ")
}

func reportsOf(t *testing.T, keys string, events ...string) (reports []payment.Report) {
	t.Helper()
	webhook := webhookWith(t, keys)
	for _, body := range events {
		report := readOne(t, webhook, body).Report
		Must(t, report.Validate())
		reports = append(reports, report)
	}
	return reports
}

// put gives the API the events' objects, and a Charge for each intent.
func put(server *stripetest.Server, events ...string) {
	for _, body := range events {
		object := gjson.Get(body, "data.object")
		server.Put(object.Raw)
		if id := object.Get("latest_charge").Str; id != "" {
			server.Put(fmt.Sprintf(`{"object":"charge","id":%q,"payment_intent":%q,"status":"pending"}`, id, object.Get("id").Str))
		}
	}
}

func TestFlowsEndTheSameInEveryOrder(t *testing.T) {
	for _, flow := range slices.Concat(priceFlows, invoiceFlows) {
		t.Run(flow.name, func(t *testing.T) {
			for _, arrival := range permute.All(reportsOf(t, flow.keys, flow.events...)) {
				s := newShop(t)
				for _, report := range slices.Concat(arrival, arrival) {
					s.apply(report)
				}
				if got := s.String(); got != flow.want {
					t.Fatalf("in the order %+v: got %q, want %q", arrival, got, flow.want)
				}
			}
		})
	}
}

func TestFlowsEndTheSameThroughTheAPI(t *testing.T) {
	for _, flow := range slices.Concat(priceFlows, invoiceFlows) {
		if flow.webhooksOnly {
			continue
		}
		t.Run(flow.name, func(t *testing.T) {
			server, api := standIn(t, flow.keys)
			put(server, flow.events...)
			webhook := webhookWith(t, "api: {key_env: KEY}, "+flow.keys)

			confirmed := newShop(t)
			for _, report := range reportsOf(t, flow.keys, flow.events...) {
				confirmed.apply(report.RequireConfirmation())
			}
			for round := range 2 {
				for _, p := range confirmed.known() {
					findings, err := api.Query(t.Context(), provider.Query{Only: p.Key.ID})
					Must(t, err)
					True(t, "a second answer is nothing new", confirmed.record(findings, true) == 0 || round == 0)
					False(t, "it awaits confirmation", confirmed.set.Payment(p.Key).AwaitsConfirmation())
				}
			}
			Equal(t, "with confirm", confirmed.String(), flow.want)

			thin := newShop(t)
			for _, body := range flow.events {
				lookup := readOne(t, webhook, fmt.Sprintf(`{"id":"evt_1","object":"v2.core.event","type":"v1.%s","related_object":{"id":%q}}`,
					gjson.Get(body, "type").Str, gjson.Get(body, "data.object.id").Str)).Lookup
				findings, err := api.Fetch(t.Context(), *lookup)
				Must(t, err)
				thin.record(findings, false)
			}
			Equal(t, "from thin events", thin.String(), flow.want)
		})
	}
}

func TestAForgedDiscountOrTrialIsNotConfirmed(t *testing.T) {
	for name, test := range map[string]struct{ truth, forged []string }{
		"a discount": {[]string{checkout(100, 100, ""), took(100)}, []string{checkout(5000, 100, `"amount_discount":4900`)}},
		"a trial":    {[]string{subscribed(0, 0, byReference), trialInvoice("")}, []string{subscribed(0, 0, byMetadata)}},
	} {
		t.Run(name, func(t *testing.T) {
			server, api := standIn(t, "")
			put(server, test.truth...)
			s := newShop(t)
			report := reportsOf(t, "", test.forged...)[0]
			s.apply(report.RequireConfirmation())
			findings, err := api.Query(t.Context(), provider.Query{Only: report.Payment})
			Must(t, err)
			s.record(findings, true)
			True(t, s.String()+" is underpaid", strings.HasPrefix(s.String(), "pending") && strings.HasSuffix(s.String(), "?underpaid"))
		})
	}
}

func TestWhatMayTakeDaysIsDelayed(t *testing.T) {
	const debit, cards = `"payment_method_types":["card","sepa_debit"]`, `"payment_method_types":["card","link"]`
	const mandate = cards + `,"processing":{"card":{"customer_notification":{"completes_at":93600}}}`
	pendingCharge := edit(charge(1, "pending", 0, 0), "succeeded", "pending")
	for body, want := range map[string]bool{
		intent(1, "processing", "processing", debit):                       true,
		intent(1, "processing", "processing", cards):                       false,
		intent(1, "processing", "processing", mandate):                     true,
		intent(1, "partially_funded", "requires_action", ""):               true,
		intent(1, "created", "requires_payment_method", debit):             false,
		with(pendingCharge, `"payment_method_details":{"type":"au_becs"}`): true,
		with(pendingCharge, `"payment_method_details":{"type":"card"}`):    false,
		with(session(1, "completed", "unpaid"), debit):                     true,
		with(session(1, "completed", "unpaid"), cards):                     false,
		invoice(1, "finalized", "open", plainInvoice):                      true,
	} {
		Equal(t, body, new(payment.Payment).With(reportsOf(t, "", body)[0].Facts).IsDelayed(), want)
	}
}

// An invoice may be due long after the reconciler has given its order up.
func TestAnInvoiceThatIsOnlySentShowsNoAttemptToPay(t *testing.T) {
	types := webhookWith(t, "").PrePaymentTypes
	for eventType, want := range map[string]bool{"invoice.finalized": true, "invoice.sent": true, "invoice.updated": true, "invoice.paid": false} {
		Equal(t, eventType, slices.Contains(types, eventType), want)
	}
}

// Further facts would cost storage, and make a reprocess replace every stored event.
func TestAnOrdinaryPaymentHasNoFurtherFacts(t *testing.T) {
	details := `"amount_details":{"tip":{},"tax":{"total_tax_amount":0}}`
	for body, want := range map[string]string{
		with(intentSucceeded, details): "attempt success_time alias claim", chargeSucceeded: "attempt refund_total success_time alias claim",
		checkout(5000, 5000, `"amount_tax":800`): "attempt success_time claim reference", took(5000): "attempt success_time alias",
	} {
		var kinds []string
		for _, fact := range reportsOf(t, "", body)[0].Facts {
			kinds = append(kinds, string(fact.Kind))
		}
		Equal(t, body, strings.Join(kinds, " "), want)
	}
}

func TestSimulatedAdjustmentsReadBack(t *testing.T) {
	type sizes = map[payment.AdjustmentKind]int64
	webhook := webhookWith(t, "")
	for _, test := range []struct {
		stepType string
		amount   int64
		sizes    sizes
		want     string
	}{
		{"", 4484, sizes{"discount": 1500, "tax": 284, "shipping": 600, "fee": 100}, "paid 4484/0 discount-1500 tax+284 shipping+600 fee+100"},
		{"", 0, sizes{"discount": 5000}, "paid 0/0 discount-5000"},
		{"", 5600, sizes{"tip": 500, "fee": 100}, "paid 5600/0 tip+500 fee+100"},
		{"", 3784, sizes{"credit": 1000, "discount": 500, "tax": 284}, "paid 3784/0 discount-1500 tax+284"},
		{provider.PaymentAuthorized, 3500, sizes{"discount": 1500}, "authorized 0/0 discount-1500"},
		{"", 5000, sizes{"tip": 500, "discount": 500}, ""},
	} {
		step := happening(cmp.Or(test.stepType, provider.PaymentSucceeded), "pi_1", "", test.amount)
		step.Adjustments = test.sizes
		message, err := webhook.Simulate(step, secrets[0].Value, step.At)
		if test.want == "" {
			True(t, "Stripe cannot state them", errors.Is(err, provider.ErrNoSuchStep))
			continue
		}
		Must(t, err)
		s := newShop(t)
		s.apply(reportsOf(t, "", string(message.Body))[0])
		Equal(t, fmt.Sprint(test.sizes), s.String(), test.want)
	}
}

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// The runner's pace: all its tasks at once, only the backfill, or nothing but lookups after its first pass.
const (
	eagerRunner       = "{interval: 50ms, stuck_after: 100ms}"
	backfillingRunner = "{interval: 50ms, stuck_after: 1d}"
	idleRunner        = "{interval: 1h, stuck_after: 1d}"
)

// withStripeAPI gives the system a Stripe endpoint that has an API and any further keys, and one that has none.
func (s *system) withStripeAPI(pace, keys string) *stripetest.Server {
	api := stripetest.New(s.t)
	s.Env["API_KEY"] = stripetest.Key
	s.Config = fmt.Sprintf(`
reconcile: %s
endpoints:
  stripe: {provider: stripe, secrets: [{env: SECRET}], api: {key_env: API_KEY, base_url: %q, rate: 1000}, %s}
  hmac: {provider: hmac, secrets: [{env: SECRET}]}
`, pace, api.URL, keys)
	return api
}

// deliver sends an event as Stripe's webhook.
func (s *system) deliver(event string) {
	s.t.Helper()
	Equal(s.t, "the answer", s.post("stripe", s.signed(event)).status, http.StatusOK)
}

// awaitStory takes the reviews in the order of the alphabet.
func (s *system) awaitStory(order, want string) {
	s.t.Helper()
	var got string
	defer func() {
		if got != want {
			s.t.Logf("order %s: %q", order, got)
		}
	}()
	Eventually(s.t, fmt.Sprintf("order %s is %q", order, want), func() bool {
		words := strings.Fields(s.story(order))
		if reviews := slices.IndexFunc(words, func(word string) bool { return word[0] == '?' }); reviews >= 0 {
			slices.Sort(words[reviews:])
		}
		got = strings.Join(words, " ")
		return got == want
	})
}

// awaitRise waits until a count has risen by some number from what it is now.
func awaitRise[N int | float64](t *testing.T, what string, by N, count func() N) {
	t.Helper()
	from := count()
	Eventually(t, what, func() bool { return count() >= from+by })
}

func (s *system) reconcile(order string, dryRun bool) admin.Reconciliation {
	s.t.Helper()
	result, err := s.API.ReconcileOrder(s.t.Context(), order, dryRun)
	Must(s.t, err)
	return result
}

// justNow moves a step to where the backfill sees it. The others are too old for a first backfill.
func justNow(step provider.Step) provider.Step {
	step.At = time.Now()
	return step
}

func TestALostPaymentIsFoundByItsOrdersID(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	const order = `A"1\`
	lost := paid(order)
	lost.Payment = "pi_1"
	webhook := api.SimulateUnlisted(lost)
	api.SimulateUnlisted(paid(strings.ToLower(order))) // the search finds this one too
	api.LagSearch(true)
	s.start().register(order)

	awaitRise(t, "the order is searched for twice", 2, func() int { return api.Requests("search") })
	Equal(t, "while the search lags", s.story(order), "")
	api.LagSearch(false)
	// The wait between checks triples each time, so on a slow machine it would outgrow the test's patience.
	afterACheck := func(from string, want int) func() bool {
		return func() bool {
			Exec(t, s.Database, "UPDATE checks SET due_at = now()")
			return Count(t, s.Database, from) == want
		}
	}
	Eventually(t, "the payment is found", afterACheck("orders WHERE status = 'paid'", 1))
	s.awaitStory(order, "paid")
	s.processor.awaitMetric(`tillwire_reconcile_findings_total{endpoint="stripe",task="orders"}`, 1)

	s.deliver(webhook)
	Equal(t, "after the late webhook", s.story(order), "paid")
	Equal(t, "events published", len(s.published(order)), 1)
	Equal(t, "payments", Count(t, s.Database, "payments WHERE order_id IS NOT NULL"), 1)
	Eventually(t, "the paid order leaves the schedule", afterACheck("checks", 0))
}

func TestAKnownPaymentNeedsNoSearchAndASecondOneIsFound(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	api.LagSearch(true)
	s.start().register("held", "declined")
	s.deliver(api.SimulateUnlisted(step(provider.PaymentAuthorized, "held")))
	s.deliver(api.SimulateUnlisted(step(provider.PaymentFailed, "declined")))
	awaitRise(t, "the hold is asked about", 1, func() int { return api.Requests("payment_intents/pay_held") })
	Equal(t, "a live hold", s.story("held"), "authorized")

	api.SimulateUnlisted(paid("held"))
	s.awaitStory("held", "authorized paid")
	Equal(t, "the hold's events", Count(t, s.Database, "events WHERE subject = 'pay_held'"), 2)

	again := paid("declined")
	again.Payment = "pi_second"
	api.SimulateUnlisted(again)
	api.LagSearch(false)
	s.awaitStory("declined", "failed paid")
}

func TestAThinEventIsResolvedByReadingItsObject(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	thin := func(id, eventType, object string) string {
		return fmt.Sprintf(`{"id":%q,"object":"v2.core.event","type":%q,"created":"2027-01-05T10:00:00.000Z","livemode":true,
			"related_object":{"id":%q,"url":"/v1/not/to/be/followed"}}`, id, eventType, object)
	}

	api.SimulateUnlisted(paid("A"))
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.deliver(thin("evt_1", "v1.payment_intent.succeeded", "pay_A"))
	Eventually(t, "the lookup has failed", func() bool { return s.processor.metric(`tillwire_reconcile_failures_total{task="lookups"}`) > 0 })
	api.Fail(0, 0)
	s.awaitStory("A", "paid")

	api.SimulateUnlisted(step(provider.RefundSucceeded, "A"))
	s.deliver(thin("evt_2", "v1.refund.created", "item_A"))
	s.deliver(thin("evt_3", "v1.charge.succeeded", "ch_unknown"))
	s.awaitStory("A", "paid refunded")
	Eventually(t, "no lookup is left", func() bool { return Count(t, s.Database, "lookups") == 0 })
	Equal(t, "requests for the event's URL", api.Requests("followed"), 0)
}

func TestOneOfTwoProcessorsReconcilesAndTheOtherTakesOver(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	first := s.startProcessor()
	first.awaitMetric("tillwire_reconcile_runner", 1)
	second := s.startProcessor()
	api.SimulateUnlisted(paid("A"))
	s.register("A")
	s.awaitStory("A", "paid")
	Equal(t, "the second's requests", second.metric("tillwire_reconcile_requests_total"), 0)
	Equal(t, "the second runs", second.metric("tillwire_reconcile_runner"), 0)

	first.stop()
	api.SimulateUnlisted(paid("B"))
	s.register("B")
	s.awaitStory("B", "paid")
	Equal(t, "the second runs", second.metric("tillwire_reconcile_runner"), 1)

	Exec(t, s.Database, "UPDATE leases SET holder = 'a third', expires_at = now() + interval '1 hour'")
	second.awaitMetric("tillwire_reconcile_runner", 0)
	Exec(t, s.Database, "UPDATE leases SET expires_at = now()") // the third has died
	second.awaitMetric("tillwire_reconcile_runner", 1)
}

func TestAnOutageOfTheAPIIsCountedAndLosesNothing(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	api.Fail(http.StatusInternalServerError, stripetest.Always)
	s.start().register("A", "B")
	s.deliver(api.SimulateUnlisted(step(provider.PaymentAuthorized, "A")))
	s.deliver(api.SimulateUnlisted(paid("B")))
	api.SimulateUnlisted(paid("A"))
	api.Simulate(justNow(step(provider.DisputeOpened, "B")))

	for _, series := range []string{`failures_total{task="orders"}`, `failures_total{task="sweep"}`, `lag_seconds{task="sweep"}`} {
		Eventually(t, series+" rises", func() bool { return s.processor.metric("tillwire_reconcile_"+series) >= 1 })
	}
	_, err := s.API.ReconcileOrder(t.Context(), "A", false)
	if problem, ok := errors.AsType[*admin.Problem](err); !ok || problem.Status != http.StatusBadGateway {
		t.Fatalf("asking during the outage: %v", err)
	}
	Equal(t, "during the outage", s.story("A"), "authorized")

	api.Fail(0, 0)
	s.awaitStory("A", "authorized paid")
	s.awaitStory("B", "paid disputed")
	NotContains(t, "the key is shown", s.logs.String()+err.Error(), stripetest.Key)
}

func TestADryRunWritesNothingAndForetellsTheRealOne(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	refund := step(provider.RefundSucceeded, "A")
	refund.Amount = 700
	api.SimulateUnlisted(paid("A"))
	api.SimulateUnlisted(refund)
	s.drain()

	forecast := s.reconcile("A", true)
	Equal(t, "the forecast", fmt.Sprint(forecast), "{true [stripe] 1 [{A pending partially_refunded USD 5000 700 [] []}]}")
	Equal(t, "after the dry run", s.story("A"), "")
	Equal(t, "payments", Count(t, s.Database, "payments"), 0)
	Equal(t, "records", len(s.records(RawTopic)), 1)

	forecast.DryRun = false
	Equal(t, "the real run", fmt.Sprint(s.reconcile("A", false)), fmt.Sprint(forecast))
	Equal(t, "after it", s.story("A"), "paid partially_refunded")
	Equal(t, "asking again", fmt.Sprint(s.reconcile("A", false)), "{false [stripe] 0 []}")
	Equal(t, "an unknown order", s.admin(http.MethodPost, "/v1/orders/B/reconcile", "").status, http.StatusNotFound)
}

func TestAnOrderThatNamesAnEndpointIsNotSoughtElsewhere(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start()
	_, err := s.API.RegisterOrder(t.Context(), "A", admin.Registration{Amount: total, Currency: "USD", Endpoint: "hmac"})
	Must(t, err)
	Equal(t, "asked", fmt.Sprint(s.reconcile("A", false).Asked), "[]")

	s.deliver(api.SimulateUnlisted(step(provider.PaymentFailed, "A")))
	s.drain()
	Equal(t, "asked once it has a payment there", fmt.Sprint(s.reconcile("A", false).Asked), "[stripe]")
}

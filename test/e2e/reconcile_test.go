package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/endpoint"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	. "github.com/tillwire/tillwire/internal/testenv"
	"github.com/tillwire/tillwire/pkg/admin"
)

// The runner's pace: all its tasks at once, only the sweep, or nothing but lookups after its first pass.
const (
	eagerRunner    = "{interval: 50ms, stuck_after: 100ms}"
	sweepingRunner = "{interval: 50ms, stuck_after: 1d}"
	idleRunner     = "{interval: 1h, stuck_after: 1d}"
)

// withStripeAPI gives the system a Stripe endpoint that has an API and any further keys, and one that has none.
func (s *system) withStripeAPI(pace, keys string) *stripetest.Server {
	api := stripetest.New(s.t)
	s.env["API_KEY"] = stripetest.Key
	s.config = fmt.Sprintf(`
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
	result, err := s.api.ReconcileOrder(s.t.Context(), order, dryRun)
	Must(s.t, err)
	return result
}

// justNow moves a step to where the sweep sees it. The others are too old for a first sweep.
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
	webhook := api.PlayUnlisted(lost)
	api.PlayUnlisted(paid(strings.ToLower(order))) // the search finds this one too
	api.LagSearch(true)
	s.start().register(order)

	awaitRise(t, "the order is searched for twice", 2, func() int { return api.Requests("search") })
	Equal(t, "while the search lags", s.story(order), "")
	api.LagSearch(false)
	s.awaitStory(order, "paid")
	s.processor.awaitMetric(`tillwire_reconcile_findings_total{endpoint="stripe",task="orders"}`, 1)

	s.deliver(webhook)
	Equal(t, "after the late webhook", s.story(order), "paid")
	Equal(t, "events published", len(s.published(order)), 1)
	Equal(t, "payments", Count(t, s.database, "payments WHERE order_id IS NOT NULL"), 1)
	Eventually(t, "the paid order leaves the schedule", func() bool { return Count(t, s.database, "checks") == 0 })
}

func TestAKnownPaymentNeedsNoSearchAndASecondOneIsFound(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	api.LagSearch(true)
	s.start().register("held", "declined")
	s.deliver(api.PlayUnlisted(step(provider.PaymentAuthorized, "held")))
	s.deliver(api.PlayUnlisted(step(provider.PaymentFailed, "declined")))
	awaitRise(t, "the hold is asked about", 1, func() int { return api.Requests("payment_intents/pay_held") })
	Equal(t, "a live hold", s.story("held"), "authorized")

	api.PlayUnlisted(paid("held"))
	s.awaitStory("held", "authorized paid")
	Equal(t, "the hold's events", Count(t, s.database, "events WHERE subject = 'pay_held'"), 2)

	again := paid("declined")
	again.Payment = "pi_second"
	api.PlayUnlisted(again)
	api.LagSearch(false)
	s.awaitStory("declined", "failed paid")
}

func TestALostRefundIsSweptUpAndItsWebhookIsThenADuplicate(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(sweepingRunner, "")
	s.start().register("A")
	s.deliver(api.Play(paid("A")))
	refund := api.PlayUnlisted(justNow(step(provider.RefundSucceeded, "A")))
	Eventually(t, "the cursor has passed the refund", func() bool {
		return Count(t, s.database, fmt.Sprintf("sweeps WHERE swept_until > to_timestamp(%d)", time.Now().Unix())) == 1
	})
	Equal(t, "before the list has it", s.story("A"), "paid")

	api.Put(refund)
	s.awaitStory("A", "paid refunded")
	s.deliver(refund)
	s.processor.awaitMetric(`tillwire_events_duplicate_total{endpoint="stripe"}`, 1)
	awaitRise(t, "further sweeps", 4, func() int { return api.Requests("/v1/events") })
	Equal(t, "outcomes", s.outcomes(), "applied applied")
	Equal(t, "findings", s.processor.metric("tillwire_reconcile_findings_total"), 1)
}

func TestTheSweepGoesOnFromItsCursorThroughManyPages(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(sweepingRunner, "")
	s.startProcessor()
	Eventually(t, "there is a cursor", func() bool { return Count(t, s.database, "sweeps") == 1 })
	s.processor.stop()

	// As if the processor had been down for two days.
	Exec(t, s.database, "UPDATE sweeps SET swept_until = now() - interval '2 days'")
	const missed = 230
	for i := range missed {
		api.Play(paid(fmt.Sprint("A", i)))
	}
	api.Put(fmt.Sprintf(`{"object":"event","id":"evt_bad","type":"charge.succeeded","created":%d,"data":{"object":7}}`, anHourAgo.Unix()))
	s.startProcessor()
	s.processor.awaitMetric("tillwire_reconcile_findings_total", missed)
	Equal(t, "unreadable", s.processor.metric("tillwire_reconcile_unreadable_total"), 1)
	s.register("A0")
	Equal(t, "the oldest", s.story("A0"), "paid")
}

func TestAThinEventIsResolvedByReadingItsObject(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	thin := func(id, eventType, object string) string {
		return fmt.Sprintf(`{"id":%q,"object":"v2.core.event","type":%q,"created":"2027-01-05T10:00:00.000Z","livemode":true,
			"related_object":{"id":%q,"url":"/v1/not/to/be/followed"}}`, id, eventType, object)
	}

	api.PlayUnlisted(paid("A"))
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.deliver(thin("evt_1", "v1.payment_intent.succeeded", "pay_A"))
	Eventually(t, "the lookup has failed", func() bool { return s.processor.metric(`tillwire_reconcile_failures_total{task="lookups"}`) > 0 })
	api.Fail(0, 0)
	s.awaitStory("A", "paid")

	api.PlayUnlisted(step(provider.RefundSucceeded, "A"))
	s.deliver(thin("evt_2", "v1.refund.created", "item_A"))
	s.deliver(thin("evt_3", "v1.charge.succeeded", "ch_unknown"))
	s.awaitStory("A", "paid refunded")
	Eventually(t, "no lookup is left", func() bool { return Count(t, s.database, "lookups") == 0 })
	Equal(t, "requests for the event's URL", api.Requests("followed"), 0)
}

func TestConfirmHoldsAPaymentUntilTheAPIAgrees(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "confirm: true")
	s.start().register("A")
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.deliver(api.PlayUnlisted(paid("A")))
	Eventually(t, "the lookup has failed", func() bool { return s.processor.metric(`tillwire_reconcile_failures_total{task="lookups"}`) > 0 })
	Equal(t, "while the API does not answer", s.story("A"), "")
	api.Fail(0, 0)
	s.awaitStory("A", "paid")

	// The confirmation is on the topic, so an empty database needs no API.
	s.processor.stop()
	s.database = Database(t)
	s.env[config.DatabaseURL] = s.database
	api.Fail(http.StatusUnauthorized, stripetest.Always)
	s.startProcessor()
	s.drain()
	Equal(t, "the rebuilt order", s.order("A").Status, "paid")
	Eventually(t, "no lookup is left", func() bool { return Count(t, s.database, "lookups") == 0 })
}

func TestConfirmDoesNotBelieveWhatTheAPIContradicts(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "confirm: true")
	s.start().register("unknown", "cheaper", "declined", "elsewhere")
	cheaper, elsewhere := paid("cheaper"), paid("elsewhere")
	cheaper.Amount, elsewhere.Order = 1, "another"
	for _, truth := range []provider.Step{cheaper, elsewhere, step(provider.PaymentFailed, "declined")} {
		api.PlayUnlisted(truth)
	}
	s.send("stripe", paid("unknown"), paid("cheaper"), paid("declined"), paid("elsewhere"))

	s.awaitStory("unknown", "?stuck")
	s.awaitStory("cheaper", "updated ?stuck ?underpaid")
	s.awaitStory("declined", "failed ?stuck")
	s.awaitStory("elsewhere", "?conflict ?stuck")

	api.PlayUnlisted(paid("declined"))
	Equal(t, "closed", strings.Join(s.reconcile("declined", false).Orders[0].Closed, " "), "stuck")
	Equal(t, "once the API agrees", s.story("declined"), "failed paid")
}

func TestOnlyABegunPaymentIsStuckWhereNobodyCanBeAsked(t *testing.T) {
	s := newSystem(t)
	s.config = "reconcile: " + eagerRunner + defaultEndpoints
	s.start().register("cart", "intent", "declined", "pending", "held")
	s.deliver(`{"id":"evt_1","object":"event","type":"payment_intent.created","created":1700000000,"data":{"object":{"id":"pi_1",
		"object":"payment_intent","status":"requires_payment_method","amount":5000,"currency":"usd","metadata":{"order_id":"intent"}}}}`)
	s.send("hmac", step(provider.PaymentFailed, "declined"), step(provider.PaymentAuthorized, "held"))
	s.send("stripe", step(provider.PaymentPending, "pending"))

	s.awaitStory("pending", "?stuck")
	s.awaitStory("held", "authorized ?stuck")
	Eventually(t, "each order has been checked again", func() bool {
		return Count(t, s.database, "checks WHERE due_at > since + interval '1s' AND has_payment = (order_id <> 'cart')") == 5
	})
	Equal(t, "a cart", s.story("cart"), "")
	Equal(t, "an intent that nobody paid", s.story("intent"), "")
	Equal(t, "a declined card", s.story("declined"), "failed")
	Equal(t, "the stuck payment's events", Count(t, s.database, "events WHERE subject = 'pay_held'"), 2)

	s.send("hmac", paid("held"))
	Equal(t, "once it is paid", s.story("held"), "authorized paid")
}

func TestTheFinalAgeEndsTheChecksAndFlagsMoneyUnderWay(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI("{interval: 20ms, stuck_after: 100ms, give_up_after: 3s}", "")
	s.start().register("cart", "held")
	s.deliver(api.PlayUnlisted(step(provider.PaymentAuthorized, "held")))
	s.awaitStory("held", "authorized ?stuck")
	Eventually(t, "the schedule is empty", func() bool { return Count(t, s.database, "checks") == 0 })

	searches := api.Requests(`"cart"`)
	if searches < 1 || searches > 5 { // at 0.1, 0.3, 0.9, 2.7 and 3 seconds
		t.Errorf("the cart was searched for %d times", searches)
	}
	awaitRise(t, "further passes", 10, func() int { return api.Requests("/v1/events") })
	Equal(t, "searches after the final age", api.Requests(`"cart"`), searches)
	Equal(t, "the cart", s.story("cart"), "")

	// A new payment brings the order back.
	s.deliver(api.PlayUnlisted(step(provider.PaymentFailed, "cart")))
	api.PlayUnlisted(paid("cart"))
	Eventually(t, "the cart is paid", func() bool { return s.order("cart").Status == "paid" })
}

func TestOneOfTwoProcessorsReconcilesAndTheOtherTakesOver(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	first := s.startProcessor()
	first.awaitMetric("tillwire_reconcile_runner", 1)
	second := s.startProcessor()
	api.PlayUnlisted(paid("A"))
	s.register("A")
	s.awaitStory("A", "paid")
	Equal(t, "the second's requests", second.metric("tillwire_reconcile_requests_total"), 0)
	Equal(t, "the second runs", second.metric("tillwire_reconcile_runner"), 0)

	first.stop()
	api.PlayUnlisted(paid("B"))
	s.register("B")
	s.awaitStory("B", "paid")
	Equal(t, "the second runs", second.metric("tillwire_reconcile_runner"), 1)

	Exec(t, s.database, "UPDATE leases SET holder = 'a third', expires_at = now() + interval '1 hour'")
	second.awaitMetric("tillwire_reconcile_runner", 0)
	Exec(t, s.database, "UPDATE leases SET expires_at = now()") // the third has died
	second.awaitMetric("tillwire_reconcile_runner", 1)
}

func TestAnOutageOfTheAPIIsCountedAndLosesNothing(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(eagerRunner, "")
	api.Fail(http.StatusInternalServerError, stripetest.Always)
	s.start().register("A", "B")
	s.deliver(api.PlayUnlisted(step(provider.PaymentAuthorized, "A")))
	s.deliver(api.PlayUnlisted(paid("B")))
	api.PlayUnlisted(paid("A"))
	api.Play(justNow(step(provider.DisputeOpened, "B")))

	for _, series := range []string{`failures_total{task="orders"}`, `failures_total{task="sweep"}`, `lag_seconds{task="sweep"}`} {
		Eventually(t, series+" rises", func() bool { return s.processor.metric("tillwire_reconcile_"+series) >= 1 })
	}
	_, err := s.api.ReconcileOrder(t.Context(), "A", false)
	if problem, ok := errors.AsType[*admin.Problem](err); !ok || problem.Status != http.StatusBadGateway {
		t.Fatalf("asking during the outage: %v", err)
	}
	Equal(t, "during the outage", s.story("A"), "authorized")

	api.Fail(0, 0)
	s.awaitStory("A", "authorized paid")
	s.awaitStory("B", "paid disputed")
	Equal(t, "the key is shown", strings.Contains(s.logs.String()+err.Error(), stripetest.Key), false)
}

func TestADryRunWritesNothingAndForetellsTheRealOne(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(idleRunner, "")
	s.start().register("A")
	refund := step(provider.RefundSucceeded, "A")
	refund.Amount = 700
	api.PlayUnlisted(paid("A"))
	api.PlayUnlisted(refund)
	s.drain()

	forecast := s.reconcile("A", true)
	Equal(t, "the forecast", fmt.Sprint(forecast), "{true [stripe] 1 [{A pending partially_refunded USD 5000 700 [] []}]}")
	Equal(t, "after the dry run", s.story("A"), "")
	Equal(t, "payments", Count(t, s.database, "payments"), 0)
	Equal(t, "records", len(s.records(rawTopic)), 1)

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
	_, err := s.api.RegisterOrder(t.Context(), "A", admin.Registration{Amount: total, Currency: "USD", Endpoint: "hmac"})
	Must(t, err)
	Equal(t, "asked", fmt.Sprint(s.reconcile("A", false).Asked), "[]")

	s.deliver(api.PlayUnlisted(step(provider.PaymentFailed, "A")))
	s.drain()
	Equal(t, "asked once it has a payment there", fmt.Sprint(s.reconcile("A", false).Asked), "[stripe]")
}

func TestClicksStatusCallsSettleALostCompleteAndADoubt(t *testing.T) {
	s := newSystem(t)
	// Click has been paid for every order but "lapsed".
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/lapsed/") {
			fmt.Fprint(w, `{"error_code":-16}`)
		} else {
			fmt.Fprint(w, `{"error_code":0,"payment_id":31,"payment_status":2}`)
		}
	}))
	t.Cleanup(api.Close)
	s.config = fmt.Sprintf(`
reconcile: %s
endpoints:
  click:
    {provider: click, service_id: 1, secrets: [{env: SECRET}], reservation: 200ms,
     api: {key_env: SECRET, merchant_user_id: 2, base_url: %q, rate: 1000}}
`, eagerRunner, api.URL)
	s.startProcessor().stop() // no checks until the stories are told
	Exec(t, s.database, "INSERT INTO leases VALUES ('reconciler', 'the test', now() + interval '1 hour')")
	s.start()

	endpoints, err := endpoint.NewSet(s.parsedConfig())
	Must(t, err)
	click := endpoints["click"].Adapter.(provider.Dialogue)
	play := func(stepType, order, payment string, repeatAs func(*provider.Message)) {
		_, err := s.api.RegisterOrder(t.Context(), order, admin.Registration{Amount: total, Currency: "UZS"})
		Must(t, err)
		_, err = click.Play(provider.Step{Type: stepType, Order: order, Payment: order + payment, Amount: total}, webhookSecret,
			func(call provider.Message) ([]byte, error) {
				body := s.post("click", call).body
				if repeatAs != nil {
					repeatAs(&call)
					s.post("click", call)
				}
				return []byte(body), nil
			})
		Must(t, err)
	}
	play(provider.PaymentPending, "lost", "1", nil)
	play(provider.PaymentPending, "lapsed", "1", nil)
	play(provider.PaymentFailed, "twice", "1", nil)
	play(provider.PaymentPending, "twice", "2", nil)
	play(provider.PaymentSucceeded, "doubted", "1", func(call *provider.Message) {
		if bytes.Contains(call.Body, []byte("action=1")) {
			call.Body = bytes.Replace(call.Body, []byte("error=0"), []byte("error=-5017"), 1)
		}
	})
	Equal(t, "in doubt", s.story("doubted"), "paid ?conflict")

	Exec(t, s.database, "DELETE FROM leases")
	s.awaitStory("lost", "paid")
	Equal(t, "captured", s.order("lost").Captured, total)
	s.awaitStory("doubted", "paid")
	s.awaitStory("twice", "failed ?stuck")
	s.awaitStory("lapsed", "?stuck") // an error code does not say that nothing was paid
}

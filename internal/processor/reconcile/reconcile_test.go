package reconcile

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	"github.com/tillwire/tillwire/internal/store/storetest"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

// A fixture runs single passes under the default settings. Its tests let time pass by changing the rows.
type fixture struct {
	*Reconciler
	t        *testing.T
	url      string
	api      *stripetest.Server
	registry *prometheus.Registry
}

// newFixture has the endpoints "stripe", with an API, and "hmac".
func newFixture(t *testing.T) *fixture {
	api := stripetest.New(t)
	f := newFixtureWith(t, stripetest.Key, fmt.Sprintf(`
  stripe: {provider: stripe, secrets: [{env: S}], api: {key_env: API_KEY, base_url: %q, rate: 1000}}
  hmac: {provider: hmac, secrets: [{env: S}]}`, api.URL))
	f.api = api
	return f
}

func newFixtureWith(t *testing.T, apiKey, endpointsYAML string) *fixture {
	t.Parallel()
	db, url := storetest.New(t)
	f := &fixture{t: t, url: url, registry: prometheus.NewRegistry()}
	cfg, err := config.Parse("f.yaml", []byte("endpoints: "+endpointsYAML))
	Must(t, err)
	endpoints, err := endpoint.NewSet(cfg)
	Must(t, err)
	f.Reconciler, err = New(Options{
		Settings: cfg.Reconcile, Endpoints: endpoints, Env: config.Env{"API_KEY": apiKey},
		Store: db, Engine: engine.New(db, order.Policy{}), Registry: f.registry, Log: slog.New(slog.DiscardHandler),
	})
	Must(t, err)
	return f
}

func (f *fixture) job() *job { return f.newJob(f.Engine, func(event.Work) {}) }

func (f *fixture) register(orderID string, partialPayments bool) {
	_, err := f.Engine.Register(f.t.Context(), orderID, order.Registration{Amount: 5000, Currency: "USD", PartialPayments: &partialPayments})
	Must(f.t, err)
}

func (f *fixture) apply(endpointName string, report payment.Report) {
	e := event.OfReport(event.Key{Source: endpointName, ID: rand.Text()}, "test", endpointName, report)
	e.ReceivedAt = time.Now()
	_, err := f.Engine.Apply(f.t.Context(), engine.Batch{Events: []event.Event{e}})
	Must(f.t, err)
}

// happen makes a step of the payment pi_1 happen at Stripe, and returns what its webhook would report.
func (f *fixture) happen(stepType, orderID string) payment.Report {
	body := f.api.SimulateUnlisted(provider.Step{
		EventID: "evt_1", Type: stepType, Order: orderID, Payment: "pi_1", Item: "item_1", Amount: 5000, Currency: "USD", At: time.Now(),
	})
	events, err := f.Endpoints["stripe"].Read(provider.Message{Body: []byte(body)})
	Must(f.t, err)
	return events[0].Report
}

// lookUpAfter runs the lookups as if they had been queued some time ago, and returns how many are left.
func (f *fixture) lookUpAfter(age string) int {
	Exec(f.t, f.url, `UPDATE lookups SET due_at = now() - interval '1 hour', asked_at = now() - interval '`+age+`'`)
	for _, queue := range f.lookupQueues() {
		Must(f.t, f.job().runLookups(f.t.Context(), queue))
	}
	return Count(f.t, f.url, "lookups")
}

// summary describes the order A.
func (f *fixture) summary() string {
	view, err := f.Store.Order(f.t.Context(), "A")
	Must(f.t, err)
	text := string(view.Order.Status)
	for _, review := range view.Reviews {
		text += " ?" + string(review.Reason)
	}
	return text
}

func TestARefundOrDisputeOfAnUnknownPaymentFindsItsOrder(t *testing.T) {
	for stepType, want := range map[string]string{provider.DisputeOpened: "disputed", provider.RefundSucceeded: "refunded"} {
		t.Run(stepType, func(t *testing.T) {
			f := newFixture(t)
			f.register("A", false)
			f.happen(provider.PaymentSucceeded, "A")
			f.apply("stripe", f.happen(stepType, "A"))
			Equal(t, "lookups left", f.lookUpAfter("1 minute"), 0)
			Equal(t, "the order", f.summary(), want)
		})
	}
}

func TestAPaymentThatIsOnlyLateCostsNoRequest(t *testing.T) {
	f := newFixture(t)
	f.register("A", false)
	paid := f.happen(provider.PaymentSucceeded, "A")
	f.apply("stripe", f.happen(provider.DisputeOpened, "A"))
	Equal(t, "lookups that wait", f.lookUpAfter("-1 hour"), 1)
	Equal(t, "waiting is no failure", Count(t, f.url, "lookups WHERE failures > 0"), 0)

	f.apply("stripe", paid)
	Equal(t, "lookups left", f.lookUpAfter("1 minute"), 0)
	f.apply("stripe", f.happen(provider.DisputeWon, "A"))
	Equal(t, "lookups for a known payment", Count(t, f.url, "lookups"), 0)
	Equal(t, "requests", f.api.Requests("/v1/"), 0)
}

func TestAPaymentThatStaysUnexplainedIsLookedUpOnce(t *testing.T) {
	f := newFixture(t)
	dispute := payment.Dispute("d", payment.StageOpen, money.Amount{Units: 1, Currency: "USD"}, 1)
	f.happen(provider.PaymentSucceeded, "")
	f.apply("stripe", f.happen(provider.DisputeOpened, ""))
	f.happen(provider.RefundFailed, "") // news in the API's answer, of a kind that queues a lookup in a webhook
	f.apply("stripe", payment.Report{Payment: "pi_unknown", Facts: []payment.Fact{dispute}})
	f.apply("stripe", payment.Report{Payment: "pi_renewal", Facts: []payment.Fact{dispute, payment.Renewal()}})
	f.apply("hmac", payment.Report{Payment: "no_api", Facts: []payment.Fact{dispute}})

	Equal(t, "lookups left", f.lookUpAfter("1 minute"), 0)
	for id, want := range map[string]int{"pi_1": 1, "pi_unknown": 1, "pi_renewal": 0} {
		Equal(t, "requests for "+id, f.api.Requests("payment_intents/"+id), want)
	}
	Equal(t, "unattached", Count(t, f.url, "payments WHERE unattached"), 1)
}

func TestAPaymentThatMayTakeDaysIsStuckOnlyAtTheLastCheck(t *testing.T) {
	attempt := func(stage payment.Stage, units int64) payment.Fact {
		return payment.Attempt(stage, money.Amount{Units: units, Currency: "USD"}, 0, 1)
	}
	pending := attempt(payment.StagePending, 5000)
	for name, test := range map[string]struct {
		partialPayments bool
		facts           []payment.Fact
		early, late     string
	}{
		"a card":                {false, []payment.Fact{pending}, "pending ?stuck", "pending ?stuck"},
		"a bank debit":          {false, []payment.Fact{pending, payment.Delayed()}, "pending", "pending ?stuck"},
		"a failed bank debit":   {false, []payment.Fact{attempt(payment.StageFailed, 5000), payment.Delayed()}, "failed", "failed"},
		"a renewal":             {false, []payment.Fact{pending, payment.RenewalOrder("A", pending.Money(), 1)}, "pending", "pending ?stuck"},
		"a deposit":             {true, []payment.Fact{payment.Attempt(payment.StageSucceeded, money.Amount{Units: 1, Currency: "USD"}, 1, 1)}, "pending", "pending"},
		"a hold for a part":     {true, []payment.Fact{attempt(payment.StageAuthorized, 1000)}, "pending", "pending ?stuck"},
		"a hold for the whole":  {true, []payment.Fact{attempt(payment.StageAuthorized, 5000)}, "authorized ?stuck", "authorized ?stuck"},
		"a part with no result": {true, []payment.Fact{attempt(payment.StagePending, 1000)}, "pending ?stuck", "pending ?stuck"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.register("A", test.partialPayments)
			f.apply("hmac", payment.Report{Payment: "p", Facts: append(test.facts, payment.OrderRef("A"))})
			after := func(age string) string {
				Exec(t, f.url, `UPDATE events SET received_at = now() - interval '`+age+`'`)
				_, err := f.Order(t.Context(), "A", false)
				Must(t, err)
				return f.summary()
			}
			Equal(t, "after 13 days", after("13 days"), test.early)
			Equal(t, "after 15 days", after("15 days"), test.late)
		})
	}
}

func (f *fixture) backfillLag(pace *backfillPace) time.Duration {
	Must(f.t, f.measureLag(f.t.Context(), pace))
	return time.Duration(f.metric("lag_seconds", taskBackfill)) * time.Second
}

// metric returns a gauge or a counter by its first label.
func (f *fixture) metric(name, label string) float64 {
	families, err := f.registry.Gather()
	Must(f.t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "tillwire_reconcile_"+name && series.GetLabel()[0].GetValue() == label {
				return series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	f.t.Fatal(name, "is not exported")
	return 0
}

func TestAnIdleEndpointsPauseIsNoLagAndEndsWithAWebhook(t *testing.T) {
	f := newFixture(t)
	pace := newBackfillPace(f.Settings.Interval.Duration)
	asks := func() (bool, error) {
		before := f.api.Requests("/v1/events")
		err := f.job().backfillAll(t.Context(), pace)
		return f.api.Requests("/v1/events") > before, err
	}
	expect := func(what string, want bool) {
		t.Helper()
		asked, err := asks()
		Must(t, err)
		Equal(t, what, asked, want)
	}
	expect("the first pass asks", true)
	idlePasses := passesInAMonth(f.Settings.Interval.Duration, func(*backfillPace, time.Time) time.Time { return time.Time{} })
	True(t, "an idle month takes under half of a small account's reads", idlePasses*f.api.Requests("/v1/events") < 10_000/2)
	Exec(t, f.url, `UPDATE sweeps SET swept_until = now() - interval '2 hours'`)
	True(t, "an old cursor is lag", f.backfillLag(pace) > time.Hour)
	expect("an idle pass asks", false)
	True(t, "a pause is no lag", f.backfillLag(pace) < time.Hour)

	Exec(t, f.url, `INSERT INTO last_events VALUES ('stripe', now())`)
	f.api.Fail(http.StatusUnauthorized, stripetest.Always)
	asked, err := asks()
	True(t, "a pass after a webhook asks, and fails", asked && err != nil)

	Exec(t, f.url, `DELETE FROM last_events`)
	f.api.Fail(0, 0)
	expect("an idle pass after a failure asks", true)
}

package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/apitest"
	"github.com/tillwire/tillwire/internal/provider/mollie/mollietest"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	pathSecret  = "the-path-secret-of-the-tests"
	classicPath = "classic/" + pathSecret
)

// startWithMollie starts a system with a classic and a signed endpoint, and registers orders in euros.
func startWithMollie(t *testing.T, pace, classicKeys string, orders ...string) (*system, *apitest.Server) {
	s := newSystem(t)
	api, keys := mollietest.New(t)
	s.Env["API_KEY"], s.Env["PATH_SECRET"] = mollietest.Key, pathSecret
	s.Config = fmt.Sprintf(`reconcile: %s
endpoints:
  classic: {classic: true, secrets: [{env: PATH_SECRET}], %s, %s}
  mollie: {provider: mollie, secrets: [{env: SECRET}]}`, pace, keys, classicKeys)
	s.start()
	for _, order := range orders {
		_, err := s.API.RegisterOrder(t.Context(), order, admin.Registration{Amount: total, Currency: "EUR"})
		Must(t, err)
	}
	return s, api
}

func classicCall(id string) provider.Message { return provider.Message{Body: []byte("id=" + id)} }

func (s *system) awaitNoLookups() {
	s.t.Helper()
	s.drain()
	Eventually(s.t, "no lookup is left", func() bool { return Count(s.t, s.Database, "lookups") == 0 })
}

func TestEachClassicCallIsLookedUpAndARebuildNeedsNoAPI(t *testing.T) {
	s, api := startWithMollie(t, idleRunner, "", "A")
	paid := mollietest.Payment("tr_2", "paid", "A")
	api.Put("payments", paid)
	s.accept(classicPath, classicCall("tr_2"))
	s.awaitStory("A", "paid")

	api.Put("payments", mollietest.Payment("tr_1", "expired", "A").WithTime("expiredAt", time.Now()))
	s.accept(classicPath, classicCall("tr_1"))
	s.awaitNoLookups()
	api.Put("refunds", mollietest.Refund("re_1", "tr_2", "refunded", "7.00"))
	s.accept(classicPath, classicCall("tr_2"))
	s.awaitStory("A", "paid partially_refunded")
	s.accept("mollie", mollietest.Event(webhookSecret, "payment.paid", paid))
	Equal(t, "after the signed event too", fmt.Sprint(s.order("A").Captured, s.ships("A")), "5000 1")

	s.awaitNoLookups()
	s.processor.stop()
	s.useDatabase(Database(t))
	fetches := api.Count("payments/tr_")
	s.startProcessor()
	s.awaitNoLookups()
	Equal(t, "the rebuilt order", fmt.Sprint(s.order("A").Status, " ", s.order("A").Refunded), "partially_refunded 700")
	Equal(t, "fetches for it", api.Count("payments/tr_"), fetches)
}

func TestLookupsAreMergedSharedAndRepeatedUntilThePaymentAppears(t *testing.T) {
	s, api := startWithMollie(t, idleRunner, "", "A", "B")
	first := s.processor
	s.accept(classicPath, classicCall("tr_1"), classicCall("tr_never"))
	Eventually(t, "both were not found", func() bool { return Count(t, s.Database, "lookups WHERE failures > 0") == 2 })
	api.Put("payments", mollietest.Payment("tr_1", "paid", "A"))
	s.awaitStory("A", "paid")
	Equal(t, "failed passes", first.metric(`tillwire_reconcile_failures_total{task="lookups"}`), 0)
	Exec(t, s.Database, `UPDATE lookups SET asked_at = now() - interval '1 hour', due_at = now()`)
	s.awaitNoLookups()

	// Another process holds the reconciler's lease, and these calls all wait when the processor starts.
	first.stop()
	Exec(t, s.Database, `INSERT INTO leases VALUES ('reconciler', 'another', now() + interval '1 hour')`)
	api.Put("payments", mollietest.Payment("tr_2", "paid", "B"))
	for range 30 {
		Equal(t, "the answer", s.post(classicPath, classicCall("tr_2")).status, http.StatusOK)
	}
	s.startProcessor()
	s.awaitStory("B", "paid")
	s.awaitNoLookups()
	Equal(t, "it has the lease", s.processor.metric("tillwire_reconcile_runner"), 0)
	True(t, "the calls are merged", api.Count("payments/tr_2") < 5)
}

func TestAClassicEndpointKeepsItsPathSecretAndLimitsItsRate(t *testing.T) {
	s, api := startWithMollie(t, idleRunner, "rate_limit: 2")
	for path, want := range map[string]int{
		"classic": http.StatusBadRequest, "classic/": http.StatusBadRequest, classicPath + "x": http.StatusBadRequest, classicPath + "/": http.StatusBadRequest,
		"mollie/" + pathSecret: http.StatusNotFound, "other/" + pathSecret: http.StatusNotFound, "mollie": http.StatusBadRequest,
	} {
		Equal(t, path, s.post(path, classicCall("tr_1")).status, want)
	}
	s.awaitNoLookups()
	Equal(t, "fetches for those", api.Count("payments/tr_"), 0)

	s.Env[config.IngestAddr] = s.ingest.url(config.IngestAddr)
	s.tillwire("send payment.succeeded A --endpoint classic --live --payment tr_1").says("200 OK")
	Eventually(t, "a call is over the limit", func() bool { return s.post(classicPath, classicCall("tr_1")).status == http.StatusTooManyRequests })
	s.awaitRejections("signature_mismatch", 2)
	shown := s.logs.String() + s.ingest.get("/metrics").body + s.processor.get("/metrics").body + s.admin(http.MethodGet, "/v1/rejections", "").body
	for _, record := range s.records(RawTopic) {
		shown += fmt.Sprintf("%s %s %s", record.Key, record.Headers, record.Value)
	}
	NotContains(t, "logs, metrics, rejections and records", shown, pathSecret)
}

func TestWhatMollieNeverCallsAboutIsFound(t *testing.T) {
	s, api := startWithMollie(t, eagerRunner, "", "A", "B")
	lastMonth := time.Now().AddDate(0, -1, 0)
	chargeback := mollietest.Chargeback("chb_1", "tr_1").WithTime("createdAt", lastMonth)
	api.Put("payments", mollietest.Payment("tr_0", "paid", "before-tillwire"), mollietest.Payment("tr_1", "paid", "A"))
	api.Put("chargebacks", mollietest.Chargeback("chb_0", "tr_0").WithTime("createdAt", lastMonth), chargeback)
	s.accept(classicPath, classicCall("tr_1"))
	s.awaitStory("A", "paid charged_back")
	api.Put("chargebacks", chargeback.WithTime("reversedAt", time.Now()))
	s.awaitStory("A", "paid charged_back restored")
	Equal(t, "fetches of a payment that Tillwire never knew", api.Count("payments/tr_0"), 0)

	api.Put("payments", mollietest.Payment("tr_2", "open", "B").WithTime("createdAt", time.Now()))
	Eventually(t, "the open payment is known", func() bool { return len(s.order("B").Payments) == 1 })
	api.Put("payments", mollietest.Payment("tr_2", "paid", "B")) // now too old for the backfill
	s.awaitStory("B", "paid")
}

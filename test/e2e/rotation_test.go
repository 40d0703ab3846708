package e2e

// This file walks the procedures of docs/operations/deploying.md, with payments at every stage of each rolling restart.

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tool/send"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// A rotation is a system whose providers and shop hold secrets of their own.
type rotation struct {
	*system
	providers config.Env // what they sign with
	shopToken string
	orders    []string // all that were paid
}

func rotate(s *system) *rotation {
	return &rotation{system: s, providers: config.Env{"SECRET": s.Env["SECRET"]}, shopToken: s.Env[config.AdminToken]}
}

func (r *rotation) tell(to *endpoint.Endpoint, ingest *service, order string) send.Answer {
	r.t.Helper()
	from, err := send.New(to, r.providers, ingest.url(config.IngestAddr), http.DefaultClient)
	Must(r.t, err)
	answer, err := from.Send(r.t.Context(), paidInSoum(order))
	Must(r.t, err)
	return answer
}

func (r *rotation) endpoints() endpoint.Set {
	r.t.Helper()
	endpoints, err := endpoint.NewSet(r.parsedConfig())
	Must(r.t, err)
	return endpoints
}

// pay registers and pays a new order at every endpoint.
func (r *rotation) pay(ingest, processor *service) {
	r.t.Helper()
	shop := admin.Client{BaseURL: processor.url(config.AdminAddr), Token: r.shopToken}
	for name, to := range r.endpoints() {
		order := fmt.Sprint(name, len(r.orders))
		r.orders = append(r.orders, order)
		_, err := shop.RegisterOrder(r.t.Context(), order, admin.Registration{Amount: tiyin, Currency: "UZS"})
		Must(r.t, err)
		answer := r.tell(to, ingest, order)
		True(r.t, fmt.Sprintf("order %s got %q, and was taken", order, answer.Text), answer.Accepted)
	}
}

// rollIngest replaces ingest with one that has the present settings. For a while both serve.
func (r *rotation) rollIngest() {
	r.t.Helper()
	old := r.ingest
	r.pay(r.startIngest(), r.processor)
	r.pay(old, r.processor)
	old.stop()
}

// rollProcessor does the same with the processor.
func (r *rotation) rollProcessor() {
	r.t.Helper()
	old := r.processor
	r.pay(r.ingest, r.startProcessor())
	r.pay(r.ingest, old)
	old.stop()
}

func (r *rotation) roll() {
	r.t.Helper()
	r.rollProcessor()
	r.rollIngest()
}

// finish checks that every order was paid, and that nothing was refused or quarantined on the way.
func (r *rotation) finish() {
	r.t.Helper()
	r.pay(r.ingest, r.processor)
	r.drain()
	for _, order := range r.orders {
		Equal(r.t, "the status of "+order, string(r.order(order).Status), "paid")
	}
	Equal(r.t, "refusals", len(r.records(RejectedTopic)), 0)
	Equal(r.t, "quarantined records", Count(r.t, r.Database, "rejections"), 0)
}

func TestRotatingEachProvidersSecret(t *testing.T) {
	s := newSystem(t)
	withSecrets := strings.NewReplacer("SECRETS", "[{env: SECRET}]", "PASSWORDS", "[{env: PASSWORD}]")
	withBoth := strings.NewReplacer("SECRETS", "[{env: SECRET}, {env: SECRET_OLD}]", "PASSWORDS", "[{env: PASSWORD}, {env: PASSWORD_OLD}]")
	const endpoints = `
endpoints:
  stripe: {provider: stripe, secrets: SECRETS}
  hmac: {provider: hmac, secrets: SECRETS}
  standard: {provider: standard, secrets: SECRETS}
  razorpay: {provider: razorpay, secrets: SECRETS}
  mollie: {provider: mollie, secrets: SECRETS}
  square: {provider: square, url: https://shop.example/webhooks/square, secrets: SECRETS}
  adyen: {provider: adyen, capture: automatic, secrets: SECRETS, basic_auth: {username: adyen, passwords: PASSWORDS}}
  payme: {provider: payme, secrets: SECRETS}
  click: {provider: click, service_id: 41000, secrets: SECRETS}
`
	holding := func(secret, password string) config.Env {
		return config.Env{"SECRET": secret, "SECRET_OLD": secret, "PASSWORD": password, "PASSWORD_OLD": password}
	}
	old, next := holding(provider.NewSecret(), rand.Text()), holding(provider.NewSecret(), rand.Text())
	s.Config, s.Env["SECRET"], s.Env["PASSWORD"] = withSecrets.Replace(endpoints), old["SECRET"], old["PASSWORD"]
	r := rotate(s.start())
	r.providers = old

	s.Config = withBoth.Replace(endpoints)
	s.Env["SECRET"], s.Env["SECRET_OLD"] = next["SECRET"], old["SECRET"]
	s.Env["PASSWORD"], s.Env["PASSWORD_OLD"] = next["PASSWORD"], old["PASSWORD"]
	r.rollIngest()
	r.providers = next
	s.Config = withSecrets.Replace(endpoints)
	r.rollIngest()
	r.finish()

	r.providers = holding(old["SECRET"], next["PASSWORD"])
	for name, to := range r.endpoints() {
		s.registerSoum("late" + name)
		False(t, name+" takes the old secret", r.tell(to, s.ingest, "late"+name).Accepted)
	}
	r.providers = holding(next["SECRET"], old["PASSWORD"])
	False(t, "adyen takes the old password", r.tell(r.endpoints()["adyen"], s.ingest, "lateadyen").Accepted)
}

func TestRotatingTheSealKey(t *testing.T) {
	r := rotate(newUzbekSystem(t).start())
	next := provider.NewSecret()
	r.Env[config.SealKeys] = sealKey + "," + next
	r.roll()
	r.Env[config.SealKeys] = next + "," + sealKey
	r.rollIngest() // first, so that a processor which still seals with the old key reads the new
	r.rollProcessor()
	r.drain() // stands for the topic's retention
	r.Env[config.SealKeys] = next
	r.roll()
	r.finish()

	keys := map[string]bool{}
	for _, record := range r.records(RawTopic) {
		for _, header := range record.Headers {
			if header.Key == "tillwire-key" {
				keys[string(header.Value)] = true
			}
		}
	}
	Equal(t, "keys that have sealed", len(keys), 2)
}

func TestRotatingTheTokens(t *testing.T) {
	s := newSystem(t)
	withTokens := func(secrets string) string {
		return defaultEndpoints + "tokens: {shop: {scopes: [register], secrets: " + secrets + "}}\n"
	}
	old, next, oldAdmin := rand.Text(), rand.Text(), s.Env[config.AdminToken]
	s.Config, s.Env["SHOP"] = withTokens("[{env: SHOP}]"), old
	r := rotate(s.start())
	r.shopToken = old

	s.Config, s.Env["SHOP"], s.Env["SHOP_OLD"] = withTokens("[{env: SHOP}, {env: SHOP_OLD}]"), next, old
	r.rollProcessor()
	r.shopToken = next
	s.Config, s.Env[config.AdminToken] = withTokens("[{env: SHOP}]"), rand.Text()
	r.rollProcessor()
	r.finish()

	for _, s.API.Token = range []string{old, oldAdmin} {
		Equal(t, "the answer to an old token", s.admin(http.MethodGet, "/v1/status", "").status, http.StatusUnauthorized)
	}
}

func TestRotatingTheDatabasesPassword(t *testing.T) {
	s := newUzbekSystem(t)
	address, err := url.Parse(s.Database)
	Must(t, err)
	database := strings.TrimPrefix(address.Path, "/")
	owner := database + "_owner"
	Exec(t, s.Database, fmt.Sprintf("CREATE ROLE %[1]s; ALTER DATABASE %[2]s OWNER TO %[1]s", owner, database))
	logInAs := func(role string) {
		password := rand.Text()
		Exec(t, s.Database, fmt.Sprintf("CREATE ROLE %[1]s LOGIN PASSWORD '%[2]s' IN ROLE %[3]s; ALTER ROLE %[1]s SET role = %[3]s", role, password, owner))
		address.User = url.UserPassword(role, password)
		s.Env[config.DatabaseURL] = address.String()
	}
	logInAs(database + "_1")
	r := rotate(s.start())

	logInAs(database + "_2")
	r.roll()
	Exec(t, s.Database, "DROP ROLE "+database+"_1")
	r.finish()
}

func TestRotatingAnAPIKeyThatWasRevokedFirst(t *testing.T) {
	s := newSystem(t)
	api := s.withStripeAPI(backfillingRunner, "")
	next := s.Env["API_KEY"]
	s.Env["API_KEY"] = "rk_live_revoked"
	r := rotate(s.start())
	s.register("lost")
	api.Simulate(justNow(paid("lost")))
	Eventually(t, "the old key fails", func() bool { return s.processor.metric(`tillwire_reconcile_failures_total{task="sweep"}`) > 0 })

	s.Env["API_KEY"] = next
	r.rollProcessor()
	r.finish()
	s.awaitStory("lost", "paid")
}

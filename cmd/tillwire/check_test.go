package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tool/check"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

// runIn runs a command in an environment, and returns what it prints.
func runIn(t *testing.T, env config.Env, arguments ...string) (string, error) {
	var out strings.Builder
	err := run(t.Context(), append(arguments, "--data", t.TempDir()), env, &out, io.Discard)
	return out.String(), err
}

// An installation has a broker, a database and a stand-in for Stripe's API, and has never been started.
type installation struct {
	env    config.Env
	config string
	api    *stripetest.Server
	kafka  *kadm.Client
}

func newInstallation(t *testing.T) installation {
	i := installation{api: stripetest.New(t), env: config.Env{
		config.KafkaBrokers: EmbeddedBroker(t).ListenAddrs()[0], config.DatabaseURL: Database(t),
		config.SealKeys: strings.Repeat("hush", 8), config.AdminToken: strings.Repeat("hush", 5),
		"SECRET": "whsec_hush_hush_hush", "KEY": stripetest.Key,
	}}
	i.config = fmt.Sprintf("mode: live\nendpoints:\n  shop:\n    provider: stripe\n    secrets: [{env: SECRET}]\n"+
		"    api: {key_env: KEY, base_url: %q, rate: 1000}\n", i.api.URL)
	client, err := kgo.NewClient(kgo.SeedBrokers(i.env[config.KafkaBrokers]))
	Must(t, err)
	t.Cleanup(client.Close)
	i.kafka = kadm.NewClient(client)
	return i
}

// check returns the findings, one to a line, and holds them to what is true of every run.
func (i installation) check(t *testing.T, changes config.Env, edits []string, flags ...string) string {
	t.Helper()
	env := maps.Clone(i.env)
	env[config.File] = FileHolding(t, strings.NewReplacer(edits...).Replace(i.config))
	maps.Copy(env, changes)
	out, err := runIn(t, env, append([]string{"check", "--json", "--timeout", "2m"}, flags...)...)
	var result checkResult
	Must(t, json.Unmarshal([]byte(out), &result))
	Equal(t, "the exit status follows ok", err == nil, result.OK)
	if strings.Contains(out, "hush") || strings.Contains(out, stripetest.Key) {
		t.Errorf("a secret is in %s", out)
	}
	lines := fmt.Sprintf("ok=%v problems=%d\n", result.OK, result.Problems)
	for _, f := range result.Findings {
		Equal(t, f.Detail+": has a fix", f.Fix != "", f.Level == check.Problem || f.Level == check.Warning)
		lines += fmt.Sprintf("%s %s %s: %s → %s\n", f.Level, f.Area, f.Subject, f.Detail, f.Fix)
	}
	return lines
}

func expectAll(t *testing.T, out string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(out, text) {
			t.Errorf("%q is not in:\n%s", text, out)
		}
	}
}

// deadServer returns the address of a server that hangs up on everyone.
func deadServer(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func TestCheckChangesNothing(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	expectAll(t, i.check(t, nil, nil, "--offline"), "ok=true", "skipped kafka", "skipped database", "skipped api")
	Equal(t, "requests when offline", i.api.Requests(""), 0)
	expectAll(t, i.check(t, nil, nil), "ok=true problems=0", "ok api shop", "warning kafka payments.raw: it does not exist yet",
		"warning database migrations: not applied yet: 00001_schema.sql")
	expectAll(t, i.check(t, nil, nil, "--strict"), "ok=false problems=0")

	topics, err := i.kafka.ListTopics(t.Context())
	Must(t, err)
	Equal(t, "topics", len(topics), 0)
	Equal(t, "tables", Count(t, i.env[config.DatabaseURL], "pg_tables WHERE schemaname = 'public'"), 0)

	out, err := runIn(t, config.Env{}, "check")
	True(t, "with nothing set, it fails", err != nil)
	expectAll(t, out, "→ Pass --config FILE", config.SealKeys, config.AdminToken, config.KafkaBrokers, config.DatabaseURL, "Problems: 5. Warnings: 0.")
}

func TestCheckNamesEachMistake(t *testing.T) {
	t.Parallel()
	i, dead := newInstallation(t), deadServer(t)
	noDatabase, err := url.Parse(i.env[config.DatabaseURL])
	Must(t, err)
	noDatabase.Path = "absent"
	certificate, key := NewAuthority().Issue("localhost")
	_, otherKey := NewAuthority().Issue("localhost")
	type edits = []string
	retiring := func(at time.Time) edits {
		return edits{"SECRET}", "SECRET, not_after: " + at.Format(time.RFC3339) + "}"}
	}
	for name, test := range map[string]struct {
		env   config.Env
		edits edits
		want  string
	}{
		"an unknown key":       {nil, edits{"mode", "mood"}, `:1: unknown field "mood"`},
		"a provider":           {nil, edits{"stripe", "strip"}, `:4: endpoints.shop.provider is "strip"`},
		"a pasted secret":      {nil, edits{"SECRET", "whsec_hush"}, "not the secret itself"},
		"no secret":            {config.Env{"SECRET": ""}, nil, "problem secrets shop: the environment variable SECRET is empty"},
		"an API key as secret": {config.Env{"SECRET": "sk_live_hush"}, nil, "problem secrets shop: SECRET holds an API key"},
		"a quoted secret":      {config.Env{"SECRET": `"whsec_hush_hush"`}, nil, "warning secrets shop: SECRET begins and ends"},
		"a short secret":       {config.Env{"SECRET": "hush"}, nil, "warning secrets shop: SECRET is short"},
		"a retired secret":     {nil, retiring(time.Now().Add(-time.Hour)), "problem secrets shop: every secret is past"},
		"an expiring secret":   {nil, retiring(time.Now().Add(time.Hour)), "warning secrets shop: every secret expires"},
		"a key that is no hex": {nil, edits{"stripe", "adyen\n    capture: manual", "api:", "#"}, "problem secrets shop: SECRET: an Adyen HMAC key"},
		"no password": {nil, edits{"stripe", "adyen\n    capture: manual", "api:", "basic_auth: {username: u, passwords: [{env: PASS}]} #"},
			"problem secrets shop: the environment variable PASS is empty"},
		"a seal key":         {config.Env{config.SealKeys: "hush"}, nil, "problem secrets seal keys"},
		"a token":            {config.Env{config.AdminToken: "hush"}, nil, "problem secrets admin tokens"},
		"a missing file":     {config.Env{config.MetricsAddr + "_FILE": t.TempDir() + "/none"}, nil, "problem environment variables: read the file"},
		"an address":         {config.Env{config.IngestAddr: "8080"}, nil, "TILLWIRE_INGEST_ADDR is not an address"},
		"a proxy":            {config.Env{config.TrustedProxies: "nginx"}, nil, "problem environment variables: TILLWIRE_TRUSTED_PROXIES"},
		"a certificate":      {config.Env{config.AdminTLS.Cert: certificate, config.AdminTLS.Key: key}, nil, "TILLWIRE_ADMIN_TLS_CERT: "},
		"another's key":      {config.Env{config.AdminTLS.Cert: certificate, config.AdminTLS.Key: otherKey}, nil, "problem environment TILLWIRE_ADMIN_TLS_CERT"},
		"a dead broker":      {config.Env{config.KafkaBrokers: dead}, nil, "problem kafka brokers: none answers"},
		"too many replicas":  {nil, edits{"mode: live", "kafka: {replication_factor: 3}"}, "problem kafka payments.raw: it does not exist, and cannot"},
		"a dead database":    {config.Env{config.DatabaseURL: "postgres://u:hush@" + dead + "/d"}, nil, "→ See that PostgreSQL runs"},
		"an absent database": {config.Env{config.DatabaseURL: noDatabase.String()}, nil, "→ Create the database"},
		"a wrong key":        {config.Env{"KEY": "rk_live_hush"}, nil, "problem api shop: GET /v1/events: the API answered 401"},
		"a test key":         {config.Env{"KEY": "rk_test_hush"}, nil, "problem api shop: endpoint shop: the key in KEY is of the other mode"},
		"a dead API":         {nil, edits{i.api.URL, "http://" + dead}, "→ See that api.base_url is right"},
	} {
		t.Run(name, func(t *testing.T) { expectAll(t, i.check(t, test.env, test.edits), test.want) })
	}
	expectAll(t, i.check(t, config.Env{config.DatabaseURL: "", config.AdminToken: "", "KEY": ""}, nil, "--service", "ingest"), "ok=true")
	expectAll(t, i.check(t, config.Env{"SECRET": ""}, nil, "--service", "processor"), "ok=true")
}

func TestCheckInspectsTheTopicsAndTheDatabase(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	database := i.env[config.DatabaseURL]
	_, err := i.kafka.CreateTopic(t.Context(), 2, 1, map[string]*string{"cleanup.policy": new("compact"), "retention.ms": new("3600000")}, "payments.raw")
	Must(t, err)
	_, err = runIn(t, i.env, "migrate")
	Must(t, err)
	expectAll(t, i.check(t, nil, nil), "ok=false problems=1", "cleanup.policy=compact", "set it to delete", "for 1h, not the 1w",
		"it has 1 of the 3 replicas", "ok database migrations", "ok database partitions")

	db, err := store.Open(t.Context(), i.env)
	Must(t, err)
	defer db.Close()
	offsets, err := db.ClaimPartitions(t.Context(), "another", []int32{0, 1})
	Must(t, err)
	offsets[1].Stop = store.Stop{Reason: "gap", Detail: "records are gone"}
	Must(t, db.SaveStop(t.Context(), offsets[1]))
	expectAll(t, i.check(t, nil, nil), "is stopped (gap)", "tillwire resume --partition", "belong to another topic")

	Exec(t, database, `INSERT INTO migrations (version_id, is_applied) VALUES (99999, true);
		DO $$ BEGIN
			EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database());
			EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = on', current_database());
		END $$`)
	expectAll(t, i.check(t, nil, nil), "has [99999]", "synchronous_commit off", "problem database server: it is read-only")
}

func TestCheckReportsAUserWithoutRights(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	reader, err := url.Parse(i.env[config.DatabaseURL])
	Must(t, err)
	reader.RawQuery += "&role=pg_read_all_data"
	asReader := config.Env{config.DatabaseURL: strings.Replace(reader.String(), "?&", "?", 1)}
	expectAll(t, i.check(t, asReader, nil), "ok=false", "may not create tables")
	_, err = runIn(t, i.env, "migrate")
	Must(t, err)
	expectAll(t, i.check(t, asReader, nil), "cannot read and write the tables", "ok database migrations")
}

func TestCheckTriesEachProvidersKey(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	for status, want := range map[int]string{
		http.StatusOK: "ok api shop", http.StatusUnauthorized: "→ Set KEY", http.StatusForbidden: "→ Give the key the read permissions",
		http.StatusServiceUnavailable: "warning api shop: the key was not tested",
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			Equal(t, "method", r.Method, http.MethodGet)
			w.WriteHeader(status)
			fmt.Fprint(w, `{"error_code": -16, "entity": "collection", "items": []}`)
		}))
		defer api.Close()
		for _, edits := range [][]string{
			{"stripe", "razorpay", "rate:", "key_id: rzp_live_1, rate:"},
			{"stripe", "mollie"},
			{"stripe", "square\n    url: https://shop.example/webhooks/shop"},
			{"stripe", "click\n    service_id: 1", "rate:", "merchant_user_id: 1, rate:"},
		} {
			expectAll(t, i.check(t, nil, append(edits, i.api.URL, api.URL)), want)
		}
	}
}

func TestCheckGivesUpOnSilentServers(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	silent := listener.Addr().String()
	expectAll(t, i.check(t, config.Env{config.KafkaBrokers: silent, config.DatabaseURL: "postgres://" + silent + "/d"},
		[]string{i.api.URL, "http://" + silent}, "--timeout", "300ms"),
		"problems=3", "problem kafka brokers", "problem database server", "problem api shop")
}

func TestCheckTriesStripesSearchAndInvoices(t *testing.T) {
	t.Parallel()
	i := newInstallation(t)
	i.api.Refuse(http.StatusBadRequest, "payment_intents/search")
	i.api.Refuse(http.StatusForbidden, "invoice_payments")
	expectAll(t, i.check(t, nil, nil), "problem api shop: GET /v1/payment_intents/search", "set api.no_search.")
	expectAll(t, i.check(t, nil, []string{"rate:", "no_search: true, rate:"}), "ok=true", "warning api shop: GET /v1/invoice_payments", "→ Let the key read Invoices")
}

func TestCheckConnectsToEachDestinationAndSendsNothing(t *testing.T) {
	t.Parallel()
	i, sound := newInstallation(t), receiver.Start()
	defer sound.Close()
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	i.env["RECEIVER_SECRET"] = receiver.Secret
	i.config += "destinations:\n" + sound.Config("sound", "") + fmt.Sprintf(`
  untrusted: {url: "%s/hush?key=hush", secrets: [{env: RECEIVER_SECRET}]}
  dead: {url: "https://%s/hush", secrets: [{env: RECEIVER_SECRET}]}
  malformed: {url: %[3]q, secrets: [{env: SECRET}]}
  expired: {url: %[3]q, secrets: [{env: RECEIVER_SECRET, not_after: 2020-01-01T00:00:00Z}]}
`, untrusted.URL, deadServer(t), sound.URL)

	expectAll(t, i.check(t, nil, nil), "problems=4", "ok destination sound: "+sound.URL+" takes connections",
		"problem destination untrusted: tls: failed to verify certificate", "problem destination dead: ",
		"problem destination malformed: destination malformed: SECRET: ", "so every delivery fails")
	Equal(t, "requests", sound.Counts(), receiver.Counts{})
	expectAll(t, i.check(t, config.Env{"RECEIVER_SECRET": ""}, nil, "--service", "ingest"), "ok=true")
}

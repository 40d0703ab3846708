package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/stripe/stripetest"
	"github.com/tillwire/tillwire/internal/store"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestReconcileSinceRepairsADayAndItsDryRunPredictsIt(t *testing.T) {
	t.Parallel()
	api, database, dir := stripetest.New(t), Database(t), t.TempDir()
	env := config.Env{config.DatabaseURL: database, config.File: filepath.Join(dir, "tillwire.yaml"), "KEY": stripetest.Key}
	kafka, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "payments.raw"))
	Must(t, err)
	defer kafka.Close()
	env[config.KafkaBrokers] = kafka.ListenAddrs()[0]
	Must(t, os.WriteFile(env[config.File], fmt.Appendf(nil,
		"endpoints: {stripe: {provider: stripe, secrets: [{env: S}], api: {key_env: KEY, base_url: %q, rate: 1000}}}", api.URL), 0o600))
	tillwire := func(line string) (string, error) {
		var out strings.Builder
		err := run(t.Context(), append(strings.Fields(line), "--data", dir), env, &out, io.Discard)
		return out.String(), err
	}
	expect := func(line string) string {
		out, err := tillwire(line)
		Must(t, err)
		return out
	}
	expect("migrate")
	db, err := store.Open(t.Context(), env)
	Must(t, err)
	defer db.Close()
	for _, orderID := range []string{"A", "B", "cart"} {
		_, err := engine.New(db, order.Policy{}).Register(t.Context(), orderID, order.Registration{Amount: 5000, Currency: "USD"})
		Must(t, err)
	}
	step := func(stepType, order string, age time.Duration) provider.Step {
		return provider.Step{
			EventID: "evt_" + order + stepType, Type: stepType, Order: order, Payment: "pi_" + order, Item: "re_" + order,
			Amount: 5000, Currency: "USD", At: time.Now().Add(-age),
		}
	}
	api.Simulate(step(provider.PaymentSucceeded, "A", 20*time.Hour))
	api.Simulate(step(provider.RefundSucceeded, "A", time.Hour))
	api.SimulateUnlisted(step(provider.PaymentSucceeded, "B", time.Hour))
	api.Simulate(step(provider.PaymentSucceeded, "stranger", time.Hour))
	api.Simulate(step(provider.PaymentSucceeded, "too-old", 48*time.Hour))

	rows := func() int {
		return Count(t, database, "events") + Count(t, database, "outbox") + Count(t, database, "payments")
	}
	before := rows()
	Equal(t, "the dry run", expect("reconcile --since 1d --dry-run"), `Queried: stripe. New events: 4. Orders changed: 3.

ORDER     FROM     TO            CAPTURED   REFUNDED   REVIEWS OPENED  REVIEWS CLOSED
A         pending  refunded      50.00 USD  50.00 USD
B         pending  paid          50.00 USD  0.00 USD
stranger           unregistered                        unknown_order

This was a dry run, and nothing was written.
`)
	forecast := expect("reconcile --since 1d --dry-run --json")
	Equal(t, "rows after the dry runs", rows(), before)
	Equal(t, "the real run", expect("reconcile --since 1d --json"), strings.Replace(forecast, `"dry_run":true`, `"dry_run":false`, 1))
	Equal(t, "a repeat", expect("reconcile --since 1d"), "Queried: stripe. New events: 0. Orders changed: 0.\n")

	api.Fail(http.StatusUnauthorized, stripetest.Always)
	for line, want := range map[string]string{
		"reconcile --since 1d":           "401 Unauthorized",
		"reconcile --since 2999-01-01":   "a time in the past",
		"reconcile":                      "missing flags",
		"reconcile --since 1d --order A": "can't be used together",
	} {
		if _, err := tillwire(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("tillwire %s: got %v, want an error with %q", line, err, want)
		}
	}

	// The processors' group is ahead of the database, as after a restore.
	api.Fail(0, 0)
	api.Simulate(step(provider.PaymentSucceeded, "cart", time.Minute))
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.ListenAddrs()...))
	Must(t, err)
	defer client.Close()
	lost := &kgo.Record{Topic: "payments.raw"}
	Must(t, client.ProduceSync(t.Context(), lost).FirstErr())
	Must(t, kadm.NewClient(client).CommitAllOffsets(t.Context(), "tillwire-processor", kadm.OffsetsFromRecords(*lost)))
	before = rows()
	_, err = tillwire("reconcile --since 1d")
	ErrorIs(t, fmt.Sprintf("%v is for catching up", err), err, engine.ErrRecovering)
	Equal(t, "rows of a database that is behind", rows(), before)
}

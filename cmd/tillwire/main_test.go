package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/tool/dev"
	"github.com/tillwire/tillwire/pkg/admin"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { Main(m) }

// A terminal runs commands with no environment but a data directory.
type terminal struct {
	t    *testing.T
	data string
}

func (term terminal) try(line string) (string, error) {
	var out Output
	err := run(term.t.Context(), append(strings.Split(line, " "), "--data", term.data), config.Env{}, &out, io.Discard)
	return out.String(), err
}

// expect runs a command that must succeed and print each of the texts.
func (term terminal) expect(line string, texts ...string) string {
	term.t.Helper()
	out, err := term.try(line)
	Must(term.t, err)
	for _, text := range texts {
		if !strings.Contains(out, text) {
			term.t.Errorf("tillwire %s does not print %q:\n%s", line, text, out)
		}
	}
	return out
}

func (term terminal) expectError(line, text string) {
	term.t.Helper()
	if _, err := term.try(line); err == nil || !strings.Contains(err.Error(), text) {
		term.t.Errorf("tillwire %s: got %v, want an error with %q", line, err, text)
	}
}

// dev starts `tillwire dev`, and returns a function that waits for a text in its output.
func (term terminal) dev() (await func(string), stop func()) {
	const anyPort = "127.0.0.1:0"
	ctx, cancel := context.WithCancel(context.Background())
	var out Output
	var running sync.WaitGroup
	running.Go(func() {
		env := config.Env{config.IngestAddr: anyPort, config.AdminAddr: anyPort, config.MetricsAddr: anyPort}
		if err := run(ctx, []string{"dev", "--data", term.data, "--kafka-addr", anyPort}, env, &out, &out); err != nil {
			term.t.Errorf("tillwire dev: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	term.t.Cleanup(stop)
	await = func(text string) {
		term.t.Helper()
		Eventually(term.t, "dev prints "+text, func() bool { return term.t.Failed() || strings.Contains(out.String(), text) })
	}
	await("Tillwire is running in test mode")
	await("Sign in to the console")
	return await, stop
}

func TestDemo(t *testing.T) {
	t.Parallel()
	out := terminal{t, t.TempDir()}.expect("demo", "duplicate", "stale", "held", "rejected", "coupon", "shipped: A-1001, A-1004, A-1005, A-1006")
	if lines := strings.Count(out, "\n"); lines > 40 {
		t.Errorf("%d lines are more than a screenful", lines)
	}
}

func TestANewcomersFirstSteps(t *testing.T) {
	t.Parallel()
	term := terminal{t, filepath.Join(t.TempDir(), "data")}
	term.expectError("orders", "start `tillwire dev`")

	await, stop := term.dev()
	term.expectError("dev", "another `tillwire dev` is running")
	term.expectError("orders register A-1 50.00 usd", "minor units")
	term.expect("orders register A-1 5000 usd", "pending", "50.00 USD")
	term.expect("send payment.succeeded A-1 --times 2 --endpoint stripe", "200 OK")
	await("applied: order A-1 is paid")
	await("duplicate: its id was seen before")
	term.expect("send payment.succeeded B-2")
	await("held: order B-2 is not registered")
	term.expectError("send payment.succeeded A-1 --forge", "400 Bad Request")

	term.expect("orders register C-3 5000 usd")
	term.expectError("send payment.succeeded C-3 --discount=-1", "without a sign")
	term.expectError("send payment.succeeded C-3 --discount 5001", "--amount")
	term.expectError("send payment.succeeded C-3 --amount 1 --tax 2", "must include them")
	term.expectError("send refund.succeeded C-3 --tax 2", "goes only with payment.succeeded")
	term.expectError("send payment.succeeded C-3 --tip 2 --endpoint payme", "no adjustments")
	term.expect("send payment.succeeded C-3 --discount 1500 --tax 284", "200 OK")
	await("applied: order C-3 is paid")
	term.expect("orders show C-3", "Discount", "-15.00 USD", "Due", "37.84 USD")

	term.expectError("send payment.succeeded C-3 --flow gift", "none of")
	term.expectError("send payment.succeeded C-3 --flow delayed", "goes only with payment.pending")
	term.expectError("send payment.succeeded C-3 --flow trial --amount 1", "an amount of 0")
	term.expectError("send payment.succeeded C-3 --flow invoice --endpoint click", "cannot be simulated")
	term.expect("orders register D-4 5000 usd")
	term.expect("send payment.succeeded D-4 --flow trial --endpoint stripe", "200 OK")
	await("applied: order D-4 is paid")

	term.expect("orders --status Paid", "A-1")
	term.expect("orders show A-1", "pay_A-1", "order.paid")
	term.expect("events A-1", "payment_intent.succeeded", "applied")
	term.expect("reviews", "B-2", "unknown_order")
	term.expect("tail --from-start --order A-1 --count 1", "order.paid", "A-1: pending → paid")
	term.expect("migrate", "up to date")
	term.expect("check --strict --timeout 2m", "Problems: 0. Warnings: 0.")
	term.expect("status", "Open reviews")
	term.expectError("orders cancel A-1", "already paid")
	stop()
	if _, err := os.Stat(dev.EnvFile(term.data)); err == nil {
		t.Error("the running stack's file outlives it")
	}

	// The database, the topics and the keys are all there after a restart.
	await, _ = term.dev()
	term.expect("send refund.succeeded A-1 --endpoint stripe --amount 700")
	await("applied: order A-1 is partially_refunded")
	term.expect("rejections", "signature_mismatch")
	var order admin.Order
	Must(t, json.Unmarshal([]byte(term.expect("orders show A-1 --json")), &order))
	Equal(t, "refunded", order.Refunded, 700)
}

func TestSendMakesPaymesAndClicksCalls(t *testing.T) {
	t.Parallel()
	term := terminal{t, filepath.Join(t.TempDir(), "data")}
	term.dev()
	for endpoint, calls := range map[string][]string{
		"payme": {"CheckPerformTransaction", "CreateTransaction", "PerformTransaction", "state 2"},
		"click": {"Prepare", "Complete", "0 Success"},
	} {
		order := "order-" + endpoint
		pay := "send payment.succeeded " + order + " --currency UZS --endpoint " + endpoint
		term.expectError(pay, "the call was refused") // nobody has registered the order
		term.expect("orders register " + order + " 5000 UZS")
		term.expectError(pay+" --amount 4999", "the call was refused")
		term.expectError(pay+" --forge", "the call was refused")
		term.expect("orders show "+order+" --json", `"status":"pending"`)
		term.expect(pay+" --times 2", calls...)
		term.expect("orders show "+order+" --json", `"status":"paid"`, `"captured":5000`)
		term.expectError("send dispute.opened "+order+" --endpoint "+endpoint, "there is no dispute.opened")
	}
	term.expect("send refund.succeeded order-payme --currency UZS --endpoint payme", "CancelTransaction", "state -2")
	term.expect("orders show order-payme --json", `"status":"refunded"`)
}

func TestSendKeepsAwayFromLiveMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tillwire.yaml")
	Must(t, os.WriteFile(path, []byte("endpoints: {shop: {provider: hmac, secrets: [{env: SECRET}]}}"), 0o600))
	terminal{t, t.TempDir()}.expectError("send payment.succeeded A-1 --config "+path, "live mode")
}

func TestUntrustedTextIsEscapedForTheTerminal(t *testing.T) {
	var out strings.Builder
	printTable(&out, []string{"a\x1b[2J\tb\u202e", "Заказ 😀"})
	Equal(t, "the row", out.String(), `a\x1b[2J\tb\u202e  Заказ 😀`+"\n")
}

// Package providertest holds what the tests of adapters share.
package providertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/permute"
)

// Configure returns the endpoint that some keys of a YAML flow mapping describe, in live mode. See [WithSecret].
func Configure(keys string) (*endpoint.Endpoint, error) {
	cfg, err := config.Parse("test.yaml", []byte("endpoints: {shop: {"+WithSecret(keys)+"}}"))
	if err != nil {
		return nil, err
	}
	set, err := endpoint.NewSet(cfg)
	return set["shop"], err
}

// WithSecret adds the secret in SECRET to an endpoint's keys, if its provider has one.
func WithSecret(keys string) string {
	if strings.Contains(keys, "provider: paypal") {
		return keys
	}
	return "secrets: [{env: SECRET}], " + keys
}

// Endpoint is [Configure] for keys that are right.
func Endpoint(t testing.TB, keys string) (*endpoint.Endpoint, *provider.Webhook) {
	t.Helper()
	e, err := Configure(keys)
	assert.Must(t, err)
	return e, e.Webhook
}

// Outcome returns why a message's first event is not applied, or else "applied".
func Outcome(e *endpoint.Endpoint, message provider.Message) string {
	switch events, err := e.Read(message); {
	case err != nil:
		return err.Error()
	case events[0].Ignored != "":
		return string(events[0].Ignored)
	default:
		return "applied"
	}
}

// EndsAs applies messages, in every order, to the order "A" of 5000 minor units. An ending is the status, what is
// captured and refunded, and the open reviews, such as "paid 6000/0 ?overpaid". Where the way that events came has
// left the order in another status, it must have the same amounts and a review that proposes the wanted one.
func EndsAs(t testing.TB, e *endpoint.Endpoint, currency string, messages []provider.Message, want string) {
	t.Helper()
	var events []provider.Event
	for _, message := range messages {
		read, err := e.Read(message)
		assert.Must(t, err)
		events = append(events, slices.DeleteFunc(read, func(ev provider.Event) bool { return ev.Ignored != "" })...)
	}
	for _, arrivals := range permute.All(events) {
		if got := ending(t, currency, arrivals); got != want {
			t.Fatalf("got %q, want %q, after %+v", got, want, arrivals)
		}
	}
}

func ending(t testing.TB, currency string, arrivals []provider.Event) string {
	now := time.Unix(1800000000, 0)
	set := order.NewWorkingSet(order.Policy{}, order.Rows{})
	o := set.Order("A")
	terms, err := o.Register(order.Registration{Amount: 5000, Currency: currency}, false, now)
	assert.Must(t, err)
	set.SetTerms(o.ID, *terms)
	set.Derive(now)
	seen := map[string]bool{}
	for _, ev := range arrivals {
		if !seen[ev.ID] {
			seen[ev.ID] = true
			set.Merge("shop", ev.Report)
			set.Derive(now)
		}
	}

	status, reviews := o.Status, ""
	for _, review := range o.Reviews {
		if review.Reason == order.ForbiddenTransition {
			status = review.Proposed
		} else {
			reviews += " ?" + string(review.Reason)
		}
	}
	return fmt.Sprintf("%s %d/%d%s", status, o.Captured, o.Refunded, reviews)
}

// SucceededBefore says whether the payment that some messages report succeeded before a time.
func SucceededBefore(t testing.TB, e *endpoint.Endpoint, limit time.Time, messages ...provider.Message) payment.Answer {
	t.Helper()
	var p payment.Payment
	for _, message := range messages {
		events, err := e.Read(message)
		assert.Must(t, err)
		p.Merge(events[0].Report.Facts, "")
	}
	return p.SucceededBefore(limit.UnixMicro())
}

// PublicPayload reads a file that a provider published. Those are theirs to license, so the repository has none,
// and the test is skipped unless TILLWIRE_PUBLIC_PAYLOADS names a directory with a folder for each provider.
func PublicPayload(t testing.TB, path string) []byte {
	t.Helper()
	dir := os.Getenv("TILLWIRE_PUBLIC_PAYLOADS")
	if dir == "" {
		t.Skip("TILLWIRE_PUBLIC_PAYLOADS is not set")
	}
	content, err := os.ReadFile(filepath.Join(dir, path))
	assert.Must(t, err)
	return content
}

// Summary returns what a report says in a line, such as "pay_1: attempt authorized 5000 EUR, claim A".
// It uses the stored names, where "claim" is an order reference, and leaves out all times and references.
func Summary(report payment.Report) string {
	var facts []string
	for _, fact := range report.Facts {
		if fact.Kind == payment.KindSuccessTime || fact.Kind == payment.KindReference {
			continue
		}
		text := fmt.Sprintln(fact.Kind, fact.ID, fact.Stage)
		if fact.Amount != 0 {
			text += fmt.Sprintln(fact.Amount, fact.Currency)
		}
		facts = append(facts, strings.Join(strings.Fields(text), " "))
	}
	return report.Payment + ": " + strings.Join(facts, ", ")
}

// References returns the references in a message's first event, with spaces between them.
func References(t testing.TB, e *endpoint.Endpoint, message provider.Message) string {
	t.Helper()
	events, err := e.Read(message)
	assert.Must(t, err)
	var ids []string
	for _, fact := range events[0].Report.Facts {
		if fact.Kind == payment.KindReference {
			ids = append(ids, fact.ID)
		}
	}
	return strings.Join(ids, " ")
}

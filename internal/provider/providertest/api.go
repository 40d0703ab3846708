package providertest

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// Client connects the endpoint that some keys describe, with a key in API_KEY.
func Client(t testing.TB, keys, key string) *provider.Client {
	t.Helper()
	e, _ := Endpoint(t, keys)
	client, err := e.Connect(config.Env{"API_KEY": key}, func(int) {})
	assert.Must(t, err)
	return client
}

// Totals returns what some reports on one payment add up to, such as "pay_1 for A: succeeded 5000 USD, captured 5000, refunded 700".
func Totals(reports ...payment.Report) string {
	p := new(payment.Payment)
	for _, report := range reports {
		p.Merge(report.Facts, "")
	}
	t, text := p.Totals(""), reports[0].Payment
	if p.OrderID != "" {
		text += " for " + p.OrderID
	}
	text += fmt.Sprintf(": %s %d %s", t.Stage, t.Approved, t.Currency)
	for i, amount := range []int64{t.Captured, t.Refunded, t.Lost} {
		if amount != 0 {
			text += fmt.Sprintf(", %s %d", []string{"captured", "refunded", "lost"}[i], amount)
		}
	}
	for _, adjustment := range t.Price.Adjustments {
		text += fmt.Sprintf(", %s %d", adjustment.Kind, adjustment.Amount)
	}
	return text
}

// Found returns the [Totals] and the verdict of each finding, and then any error.
func Found(findings []provider.Finding, err error) string {
	var texts []string
	for _, finding := range findings {
		texts = append(texts, Totals(finding.Report)+map[provider.Verdict]string{provider.InProgress: " (in progress)", provider.Unclear: " (unclear)"}[finding.Verdict])
	}
	if err != nil {
		texts = append(texts, err.Error())
	}
	return strings.Join(texts, "; ")
}

// Listed returns the [Summary] of each change, sorted.
func Listed(t testing.TB, pages iter.Seq2[[]provider.Change, error]) (summaries []string) {
	t.Helper()
	for page, err := range pages {
		assert.Must(t, err)
		for _, change := range page {
			summaries = append(summaries, Summary(change.Report)+map[bool]string{true: " (undated)"}[change.Undated])
		}
	}
	return slices.Sorted(slices.Values(summaries))
}

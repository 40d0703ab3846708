// Package paymenttest draws random facts for property tests.
package paymenttest

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Main runs a package's tests with a fixed seed. To explore further, pass -rapid.seed=0 -rapid.checks=100000.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Fact draws a valid fact of any kind in the table, so a new kind is covered at once. It draws from few
// values, so that facts meet on one subject and tie.
func Fact(providerIDs, orderIDs []string) *rapid.Generator[payment.Fact] {
	// Attempts are the most frequent, since nothing else counts without one.
	kinds := append(slices.Repeat([]payment.Kind{payment.KindAttempt}, 8), payment.Kinds()...)
	ids := map[payment.IDRule][]string{
		payment.NoID: {""}, payment.ProviderID: providerIDs, payment.OrderID: orderIDs, payment.OptionalOrderID: append([]string{""}, orderIDs...),
		payment.AdjustmentID: {"discount", "tax"},
	}
	return rapid.Custom(func(t *rapid.T) payment.Fact {
		kind := kinds[rapid.Uint64().Draw(t, "kind")%uint64(len(kinds))] // evenly: rapid prefers the start of a list
		fact := payment.Fact{
			Kind:     kind,
			ID:       rapid.SampledFrom(ids[kind.Spec().ID]).Draw(t, "id"),
			At:       rapid.Int64Range(0, 3).Draw(t, "at"),
			Began:    rapid.Int64Range(0, 2).Draw(t, "began"),
			Amount:   rapid.SampledFrom([]int64{5000, 2500, 1000, 0}).Draw(t, "amount"),
			Currency: rapid.SampledFrom([]string{"USD", "USD", "USD", "USD", "EUR"}).Draw(t, "currency"),
		}
		if stages := slices.Clone(kind.Spec().Stages); stages != nil {
			slices.Reverse(stages) // so that rapid prefers the stages that move money
			fact.Stage = rapid.SampledFrom(stages).Draw(t, "stage")
		}
		if fact.Stage == payment.StageSucceeded && kind.Has(payment.StageAuthorized) {
			fact.Captured = fact.Amount / rapid.Int64Range(1, 2).Draw(t, "part")
		}
		if rapid.Bool().Draw(t, "numbered") {
			fact = fact.WithVersion(rapid.Int64Range(0, 3).Draw(t, "version"))
		}
		return fact
	})
}

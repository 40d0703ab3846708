package engine_test

import (
	"errors"
	"testing"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestOfTwoPreviewedActionsAtOnceOnlyOneIsDone(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	var errs [2]error
	var writers []func()
	for i, amount := range []int64{200, 300} {
		previewed, err := f.DryRun().Amend(t.Context(), "A", amount, order.Author{}, "")
		Must(t, err)
		Equal(t, "the previewed total", *previewed.Effects[0].Order.Amount, amount)
		writers = append(writers, func() { _, errs[i] = f.Amend(t.Context(), "A", amount, order.Author{By: "dana"}, previewed.Stamp) })
	}
	f.race(writers...)
	ErrorIs(t, "the second", errors.Join(errs[:]...), engine.ErrChanged)
	view, err := f.store.Order(t.Context(), "A")
	Must(t, err)
	Equal(t, "amendments", len(view.Order.Terms.Amendments), 1)
}

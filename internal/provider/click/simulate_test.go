package click

import (
	"errors"
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

func TestAnAdjustmentCannotBeSimulated(t *testing.T) {
	step := provider.Step{Type: provider.PaymentSucceeded, Adjustments: map[payment.AdjustmentKind]int64{payment.Discount: 1}}
	if _, err := new(adapter).Simulate(step, "secret", nil); !errors.Is(err, provider.ErrNoSuchStep) {
		t.Errorf("got %v", err)
	}
}

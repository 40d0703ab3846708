package decode

import (
	"context"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
)

// RefuseReused gives a fault to each reading whose transmission id first came with another body. It calls findReused only
// if some reading has a transmission.
func RefuseReused(ctx context.Context, readings []*Reading, findReused func(context.Context, []event.Transmission) ([]event.Transmission, error)) error {
	var transmissions []event.Transmission
	for _, r := range readings {
		if r.Transmission != nil {
			transmissions = append(transmissions, *r.Transmission)
		}
	}
	if transmissions == nil {
		return nil
	}
	reused, err := findReused(ctx, transmissions)
	if err != nil {
		return err
	}
	for _, r := range readings {
		if r.Transmission != nil && slices.Contains(reused, *r.Transmission) {
			r.Events, r.Ignored = nil, nil
			r.Fault = &Fault{Reason: ReusedTransmission, Detail: "its signature came before, with another body"}
		}
	}
	return nil
}

package store

import "context"

// StepDelivery says of no order that it has rows, so a new event overtakes one that waits for its retry.
func (s *Store) StepDelivery(ctx context.Context, claim *Claim, step DeliveryStep) (DeliveryWork, error) {
	step.Orders = nil
	return s.soundStepDelivery(ctx, claim, step)
}

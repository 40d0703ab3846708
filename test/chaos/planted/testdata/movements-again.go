package payment

// MovementsSince books a payment's whole totals at each of its events.
func (p *Payment) MovementsSince(*Payment) []Movement { return p.soundMovementsSince(nil) }

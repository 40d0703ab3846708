package delivery

import "time"

// A State is how a destination is doing.
type State string

// The states.
const (
	// Up means that every event goes when it is due.
	Up State = "up"
	// Failing means that the destination refuses order after order. The fault may lie with those orders, so
	// every event still goes when it is due.
	Failing State = "failing"
	// Down means that it does not answer, or says that it is unavailable. It gets only probes.
	Down State = "down"
	// Paused means that an operator has paused it, and that its last request has ended.
	Paused State = "paused"
	// Stopped means that no processor delivers to it.
	Stopped State = "stopped"
)

const (
	// So many different orders must fail with no success in between. However often one order fails, it holds back only itself.
	failuresToOpen = 20
	probeInterval  = time.Second
	// Retry-After counts in full for its own event. It may be about that event alone, so it delays probes only this long.
	maxProbeInterval = time.Minute
)

// A breaker is a circuit breaker that tells a failing destination from failing orders. One success closes it.
type breaker struct {
	failed      map[string]bool // orders, since the last success
	unavailable map[string]bool // orders, since the last answer that showed the destination to be there
	nextProbe   time.Time
}

func (b *breaker) observe(orderID string, got answer, now time.Time) {
	if got.delivered() {
		*b = breaker{}
		return
	}
	if b.failed == nil {
		b.failed, b.unavailable = map[string]bool{}, map[string]bool{}
	}
	if len(b.failed) < failuresToOpen {
		b.failed[orderID] = true
	}
	if !got.unavailable() {
		clear(b.unavailable)
	} else if len(b.unavailable) < failuresToOpen {
		b.unavailable[orderID] = true
	}
	if asked := now.Add(min(got.retryAfter, maxProbeInterval)); b.state() == Down && asked.After(b.nextProbe) {
		b.nextProbe = asked
	}
}

func (b *breaker) state() State {
	switch {
	case len(b.unavailable) >= failuresToOpen:
		return Down
	case len(b.failed) >= failuresToOpen:
		return Failing
	default:
		return Up
	}
}

// allow cuts down how many untried rows and retries to take. A probe is one of each, since either kind may be all that
// fails.
func (b *breaker) allow(untried, retries int, now time.Time) (int, int) {
	switch {
	case b.state() != Down:
		return untried, retries
	case now.Before(b.nextProbe):
		return 0, 0
	default:
		b.nextProbe = now.Add(probeInterval)
		return min(untried, 1), min(retries, 1)
	}
}

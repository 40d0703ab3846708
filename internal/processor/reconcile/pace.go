package reconcile

import (
	"sync"
	"time"
)

const (
	// An endpoint is idle after this many intervals with no webhook and no finding.
	intervalsUntilIdle = 12
	// An idle endpoint is backfilled once in this many intervals, or in maxIdlePause if that is shorter.
	idleIntervals = 6
	maxIdlePause  = 30 * time.Minute
)

// A backfillPace slows the backfill of idle endpoints down, since a provider may allow an account with few payments few reads.
// It lasts as long as the lease, so a new runner begins with a pass. It is safe for concurrent use.
type backfillPace struct {
	interval time.Duration

	mu                              sync.Mutex
	lastPass, lastFinding, lastSkip map[string]time.Time // by endpoint
}

func newBackfillPace(interval time.Duration) *backfillPace {
	return &backfillPace{interval: interval, lastPass: map[string]time.Time{}, lastFinding: map[string]time.Time{}, lastSkip: map[string]time.Time{}}
}

// skip reports whether the pass at now leaves an endpoint out, and notes it if so.
func (p *backfillPace) skip(endpoint string, lastWebhook, now time.Time) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := now.Sub(later(lastWebhook, p.lastFinding[endpoint])) > intervalsUntilIdle*p.interval
	// Half an interval of slack keeps a pass that starts a moment early from waiting for one more.
	if !idle || now.Sub(p.lastPass[endpoint]) >= min(idleIntervals*p.interval, maxIdlePause)-p.interval/2 {
		return false
	}
	p.lastSkip[endpoint] = now
	return true
}

// passed notes when an endpoint's latest pass began. The zero time, for one that failed, makes the next one due.
func (p *backfillPace) passed(endpoint string, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastPass[endpoint] = at
}

// found notes an event that no webhook delivered. An endpoint whose webhooks are all lost is not idle.
func (p *backfillPace) found(endpoint string, at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastFinding[endpoint] = at
}

// lastSkips returns when each of the endpoints was last skipped, or the zero time.
func (p *backfillPace) lastSkips(endpoints []string) []time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	skips := make([]time.Time, len(endpoints))
	for i, endpoint := range endpoints {
		skips[i] = p.lastSkip[endpoint]
	}
	return skips
}

package reconcile

import (
	"testing"
	"time"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

// passesInAMonth runs a pace on a made-up clock. Before each tick, event may note a finding, and returns the time of the last webhook.
func passesInAMonth(interval time.Duration, event func(*backfillPace, time.Time) time.Time) (passes int) {
	pace, start := newBackfillPace(interval), time.Unix(1800000000, 0)
	for now := start; now.Sub(start) < 30*24*time.Hour; now = now.Add(interval) {
		if !pace.skip("e", event(pace, now), now) {
			pace.passed("e", now.Add(time.Second))
			passes++
		}
	}
	return passes
}

func TestOnlyAnIdleEndpointIsBackfilledLessOften(t *testing.T) {
	const interval, all = 5 * time.Minute, 8640
	silent := func(*backfillPace, time.Time) time.Time { return time.Time{} }
	webhookEvery := func(period time.Duration) func(*backfillPace, time.Time) time.Time {
		return func(_ *backfillPace, now time.Time) time.Time { return now.Truncate(period) }
	}
	Equal(t, "idle", passesInAMonth(interval, silent), 1440)
	Equal(t, "a webhook every hour", passesInAMonth(interval, webhookEvery(time.Hour)), all)
	True(t, "a webhook every day", passesInAMonth(interval, webhookEvery(24*time.Hour)) < 1800)
	Equal(t, "an interval above the longest pause", passesInAMonth(time.Hour, silent), 30*24)
	Equal(t, "every webhook is lost", passesInAMonth(interval, func(pace *backfillPace, now time.Time) time.Time {
		pace.found("e", now.Truncate(time.Hour))
		return time.Time{}
	}), all)
}

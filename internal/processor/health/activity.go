package health

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	flushInterval     = 2 * time.Second
	flushTimeout      = 3 * time.Second
	activityRetention = 8 * 24 * time.Hour
	pruneInterval     = 10 * time.Minute
	pruneLimit        = 100_000
	recentCalls       = 10_000
)

type bucketKey struct {
	endpoint string
	minute   int64
}

// An ActivityCounter counts events by the minute, for the console. Each processor adds up in memory and writes
// every few seconds, so an event costs no statement, and a crash loses those seconds' counts. It is safe for
// concurrent use.
type ActivityCounter struct {
	store *store.Store
	log   *slog.Logger

	mu      sync.Mutex
	pending map[bucketKey]store.Activity
	// The synchronous calls that were counted recently. Two generations bound the memory: the older is dropped at
	// once.
	calls, olderCalls map[event.Key]bool
}

// NewActivityCounter returns a counter that writes to a store.
func NewActivityCounter(db *store.Store, log *slog.Logger) *ActivityCounter {
	return &ActivityCounter{store: db, log: log, pending: map[bucketKey]store.Activity{}, calls: map[event.Key]bool{}}
}

// Observe counts a batch that has committed. An event counts for the minute of its receipt, so a backlog
// does not show as a burst.
func (c *ActivityCounter) Observe(readings []decode.Reading, result engine.Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range readings {
		if r, n := &readings[i].Record, int64(len(readings[i].Ignored)); n > 0 {
			c.add(store.Activity{Endpoint: r.Endpoint, At: r.ReceivedAt, Counts: store.Counts{Accepted: n, Ignored: n}})
		}
	}
	for _, entry := range result.Entries {
		counts := store.Counts{Accepted: 1}
		switch {
		case entry.Local:
			// Among local events, only synchronous calls count as traffic. Counting the reconciler's events would hide
			// that webhooks have stopped.
			if entry.ProviderTxn == nil || !c.firstCopy(entry.Key) {
				continue
			}
		case entry.Outcome == event.Duplicate:
			counts.Duplicate = 1
		case entry.Outcome == event.Stale:
			counts.Stale = 1
		}
		c.add(store.Activity{Endpoint: entry.Endpoint, At: entry.ReceivedAt, Counts: counts})
	}
}

// firstCopy reports whether a synchronous call is new. Each reaches the topic twice, moments apart: once from ingest
// and once from the outbox.
func (c *ActivityCounter) firstCopy(key event.Key) bool {
	if c.calls[key] || c.olderCalls[key] {
		return false
	}
	if len(c.calls) == recentCalls {
		c.calls, c.olderCalls = map[event.Key]bool{}, c.calls
	}
	c.calls[key] = true
	return true
}

func (c *ActivityCounter) add(more store.Activity) {
	at := bucketKey{more.Endpoint, more.At.Unix() / 60}
	sum := c.pending[at]
	more.Add(sum.Counts)
	if sum.At.After(more.At) {
		more.At = sum.At
	}
	c.pending[at] = more
}

// Run writes the counts at intervals, and once more when ctx has ended.
func (c *ActivityCounter) Run(ctx context.Context) {
	retry.Every(ctx, c.log, "store the counts of events", flushInterval, c.flush)
	if err := c.flush(ctx); err != nil {
		c.log.Warn("cannot store the last counts of events", "error", err)
	}
}

func (c *ActivityCounter) flush(ctx context.Context) error {
	c.mu.Lock()
	rows := slices.Collect(maps.Values(c.pending))
	clear(c.pending)
	c.mu.Unlock()
	if len(rows) == 0 {
		return nil
	}
	// Do not cancel the write at shutdown: it may commit anyway, and the retry would then count twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	err := c.store.AddActivity(ctx, rows)
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, row := range rows {
			c.add(row)
		}
	}
	return err
}

// Prune drops the counts that no page shows any more, now and at intervals, until ctx ends.
func (c *ActivityCounter) Prune(ctx context.Context) {
	retry.Every(ctx, c.log, "prune the counts of events", pruneInterval, func(ctx context.Context) error {
		_, err := c.store.Prune(ctx, store.ActivityCounts, time.Now().Add(-activityRetention), pruneLimit)
		return err
	})
}

package ingest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	window        = time.Minute
	flushInterval = time.Second
	maxPaths      = 8 // that are counted apart at one time
)

type cause struct{ endpoint, reason, path string }

type counter struct {
	record.RejectionCount
	published int64
}

// A Recorder counts rejected requests and publishes the counts for the processor, since ingest has no database.
// However many there are, they cost one small record a second for each endpoint and reason. It is safe for
// concurrent use.
type Recorder struct {
	producer *kgo.Client
	topic    string
	keys     *record.Keyring
	log      *slog.Logger

	mu       sync.Mutex
	counters map[cause]*counter
	paths    int // the counters that have one
}

// NewRecorder returns a recorder that publishes to a topic.
func NewRecorder(producer *kgo.Client, topic string, keys *record.Keyring, log *slog.Logger) *Recorder {
	return &Recorder{producer: producer, topic: topic, keys: keys, log: log, counters: map[cause]*counter{}}
}

// Record counts one rejection. Endpoint and reason must come from fixed sets, which is what bounds memory.
// The path is a mistyped one, or empty.
func (r *Recorder) Record(endpoint, reason, path, address string, span *tracing.Span) {
	now := time.Now().UTC()
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.counters[cause{endpoint, reason, path}]
	if t == nil && path != "" {
		if r.paths < maxPaths {
			r.paths++
		} else {
			path, t = "", r.counters[cause{endpoint, reason, ""}]
		}
	}
	if t == nil {
		t = &counter{RejectionCount: record.RejectionCount{ID: rand.Text(), Endpoint: endpoint, Reason: reason, Path: path, FirstAt: now}}
		r.counters[cause{endpoint, reason, path}] = t
		span.Log(r.log).Warn("rejecting requests", "endpoint", endpoint, "reason", reason, "address", address)
	}
	t.Count++
	t.LastAt, t.Address = now, address
}

// Run publishes until ctx ends, and then once more.
func (r *Recorder) Run(ctx context.Context) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
		if err := r.flush(context.WithoutCancel(ctx)); err != nil {
			r.log.Warn("cannot publish the count of rejected requests", "error", err)
		}
	}
}

// flush publishes the counts that have grown. One that fails to go out keeps growing until it does, so
// rejections during a broker's outage are known afterwards.
func (r *Recorder) flush(ctx context.Context) error {
	counts := r.grown()
	records := make([]*kgo.Record, len(counts))
	for i, count := range counts {
		body, err := json.Marshal(count)
		if err != nil {
			return err
		}
		records[i] = r.keys.Seal(r.topic, count.ID,
			record.Record{Kind: record.Rejection, Endpoint: count.Endpoint, ReceivedAt: count.LastAt, Body: body})
	}
	if err := r.producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("publish to %s: %w", r.topic, err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, count := range counts {
		r.counters[cause{count.Endpoint, count.Reason, count.Path}].published = count.Count
	}
	for key, t := range r.counters {
		if time.Since(t.FirstAt) < window {
			continue
		}
		// What came during the publish starts the next window.
		if rest := t.Count - t.published; rest > 0 {
			t.ID, t.Count, t.FirstAt, t.published = rand.Text(), rest, t.LastAt, 0
		} else {
			delete(r.counters, key)
			if key.path != "" {
				r.paths--
			}
		}
	}
	return nil
}

func (r *Recorder) grown() []record.RejectionCount {
	r.mu.Lock()
	defer r.mu.Unlock()
	var counts []record.RejectionCount
	for _, t := range r.counters {
		if t.Count > t.published {
			counts = append(counts, t.RejectionCount)
		}
	}
	return counts
}

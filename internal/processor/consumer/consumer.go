// Package consumer reads the raw topic, each partition in order, and hands it to the engine in batches.
//
// A record that fails alone is quarantined or deferred. To all else that goes wrong it has one answer: leave the
// group, wait, and join again from the offsets in the database. So nothing in memory has to survive a failure.
package consumer

import (
	"context"
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

// An Observer is called for each batch after it has committed, for one at a time.
type Observer func(readings []decode.Reading, result engine.Result)

// Options are what a [Consumer] is made of.
type Options struct {
	Cluster   *kafka.Cluster
	Store     *store.Store
	Engine    *engine.Engine
	Recovery  recovery.Watcher
	Decoder   decode.Decoder
	BatchSize int
	Workers   int
	// BatchTimeouts replace those of a batch's first attempt, unless they are zero.
	BatchTimeouts store.Timeouts
	Observer      Observer // may be nil
	Metrics       *metrics.Metrics
	Registry      prometheus.Registerer
	Tracer        *tracing.Tracer
	Log           *slog.Logger
}

// A Consumer is a process's members of the processors' group. While one waits for the database, another decodes.
type Consumer struct {
	Options
	metrics   *recordMetrics
	observing sync.Mutex
	rules     engine.RuleGuard
}

// New registers the consumer's metrics, at zero.
func New(options Options) *Consumer {
	return &Consumer{Options: options, metrics: newMetrics(options.Registry, options.Decoder.Endpoints)}
}

// Run consumes until ctx ends, and then finishes the batches in flight.
func (c *Consumer) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for _, r := range c.retriers() {
		workers.Go(func() { r.run(ctx) })
	}
	for range c.Workers {
		workers.Go(func() {
			pollSize := c.BatchSize
			// It returns only when ctx has ended.
			_ = retry.Until(ctx, c.Log, "consume", func(ctx context.Context) error {
				s := &session{Consumer: c, pollSize: pollSize}
				err := s.run(ctx)
				pollSize = s.pollSize
				return err
			})
		})
	}
	workers.Wait()
}

// Package consumer reads the raw topic, each partition in order, and hands it to the ledger in batches.
//
// It has one answer to everything that goes wrong: leave the group, wait, and join again from the offsets
// in the database. So nothing in memory has to survive a failure, and nothing is ever skipped.
package consumer

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/broker"
	"github.com/tillwire/tillwire/internal/catchup"
	"github.com/tillwire/tillwire/internal/decode"
	"github.com/tillwire/tillwire/internal/eventmetrics"
	"github.com/tillwire/tillwire/internal/ledger"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

// An Observer is told of each batch after it has committed.
type Observer func(readings []decode.Reading, result ledger.Result)

// Options are what a [Consumer] is made of.
type Options struct {
	Cluster   *broker.Cluster
	Store     *store.Store
	Ledger    *ledger.Ledger
	Watch     catchup.Watch
	Decoder   decode.Decoder
	BatchSize int
	Observer  Observer // may be nil
	Metrics   *eventmetrics.Metrics
	Registry  prometheus.Registerer
	Log       *slog.Logger
}

// A Consumer is one member of the processors' group.
type Consumer struct {
	Options
	metrics *metrics
}

// New registers the consumer's metrics, at zero.
func New(options Options) *Consumer {
	return &Consumer{Options: options, metrics: newMetrics(options.Registry, options.Decoder.Endpoints)}
}

// Run consumes until ctx ends, and then finishes the batch in flight.
func (c *Consumer) Run(ctx context.Context) {
	// It returns only when ctx has ended.
	_ = retry.Until(ctx, c.Log, "consume", func(ctx context.Context) error {
		return (&session{Consumer: c}).run(ctx)
	})
}

// Package retention deletes old dedup records, rejections and closed reviews. Orders, payments and history are never
// deleted.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval    = 10 * time.Minute
	stepTimeout = 30 * time.Second
	batchSize   = 2000
	// writeMargin allows for the delay between an event's receipt and its record's timestamp, and for clock skew.
	writeMargin = 24 * time.Hour
)

// A Pruner deletes in small batches. Any number may run; they skip each other's rows.
type Pruner struct {
	Ages    config.Retention
	Cluster *kafka.Cluster
	Store   *store.Store
	Log     *slog.Logger
}

// Run prunes now and at intervals, until ctx ends.
func (p Pruner) Run(ctx context.Context) { retry.Every(ctx, p.Log, "prune old rows", interval, p.pass) }

func (p Pruner) pass(ctx context.Context) error {
	// Never delete rows for records that are still in the topic, which may keep them for longer than the config says.
	// A replay needs those rows to recognise duplicates.
	topicStart, err := p.topicStart(ctx)
	if err != nil {
		return err
	}
	for rows, age := range map[store.Prunable]config.Duration{
		store.DedupRecords: p.Ages.Events, store.Rejections: p.Ages.Rejections, store.ClosedReviews: p.Ages.Reviews,
	} {
		before := time.Now().Add(-age.Duration)
		if topicStart.Before(before) {
			before = topicStart
		}
		err = errors.Join(err, p.prune(ctx, rows, before)) // one table's fault does not hold up the others
	}
	return err
}

// topicStart returns a time before that of any event which the topic still holds.
func (p Pruner) topicStart(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	log, err := p.Cluster.RawLog(ctx)
	if err != nil {
		return time.Time{}, err
	}
	starts := map[int32]int64{}
	for partition, span := range log.Partitions {
		if span.Start < span.End {
			starts[partition] = span.Start
		}
	}
	oldest, err := p.Cluster.OldestTimestamp(ctx, starts)
	if now := time.Now(); oldest.IsZero() || oldest.After(now) {
		oldest = now
	}
	return oldest.Add(-writeMargin), err
}

func (p Pruner) prune(ctx context.Context, rows store.Prunable, before time.Time) error {
	for total := int64(0); ; {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		deleted, err := p.Store.Prune(stepCtx, rows, before, batchSize)
		cancel()
		total += deleted
		if deleted < batchSize {
			if total > 0 {
				p.Log.Info("pruned old rows", "table", rows.Table, "rows", total)
			}
			return err
		}
	}
}

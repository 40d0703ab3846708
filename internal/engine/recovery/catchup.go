// Package recovery repairs a database that has lost commits, as by a restore from a backup.
//
// A worker always continues from the database's offsets, so it reads the lost records again by itself. This
// package makes sure that no local event is accepted and no status is published until it has read all that the
// topic held when the loss was noticed. docs/concepts/recovery.md has worked examples.
package recovery

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval        = time.Second
	stepTimeout     = 30 * time.Second
	deriveBatchSize = 1000
)

// A Watcher compares the database with the offsets of the processors' group. Every process that writes local
// events runs one.
type Watcher struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Log     *slog.Logger
}

// ReadGroupOffsets gives the store the group's offsets. It does not use the database.
func (w Watcher) ReadGroupOffsets(ctx context.Context) error {
	_, _, err := w.readGroupOffsets(ctx)
	return err
}

func (w Watcher) readGroupOffsets(ctx context.Context) (group store.GroupOffsets, ends map[int32]int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	committed, err := w.Cluster.Committed(ctx)
	if err != nil {
		return group, nil, err
	}
	log, err := w.Cluster.RawLog(ctx)
	if err != nil {
		return group, nil, err
	}
	group, ends = store.GroupOffsets{TopicID: log.TopicID, Offsets: map[int32]int64{}}, map[int32]int64{}
	for partition, span := range log.Partitions {
		group.Offsets[partition], ends[partition] = min(committed[partition], span.End), span.End
	}
	w.Store.SetGroupOffsets(group)
	return group, ends, nil
}

// Check is [Watcher.ReadGroupOffsets], and starts a catch-up if the database is behind. A worker calls it before it reads.
func (w Watcher) Check(ctx context.Context) error {
	group, ends, err := w.readGroupOffsets(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	began, err := w.Store.BeginCatchUp(ctx, group, ends)
	if began {
		w.Log.Warn("the database has lost commits; catching up from the topic", "target", ends)
	}
	return err
}

// TrackGroupOffsets keeps them fresh until ctx ends. It is for ingest, which leaves the repair to a processor.
func (w Watcher) TrackGroupOffsets(ctx context.Context) {
	retry.Every(ctx, w.Log, "read the group's offsets", interval, w.ReadGroupOffsets)
}

// Run starts catch-ups and finishes them, until ctx ends.
func (w Watcher) Run(ctx context.Context, eng *engine.Engine) {
	retry.Every(ctx, w.Log, "check whether the database has lost commits", interval, func(ctx context.Context) error {
		if err := w.Check(ctx); err != nil {
			return err
		}
		return w.finishCatchUp(ctx, eng)
	})
}

// finishCatchUp derives the orders that a catch-up has touched, once the workers have reached its target.
func (w Watcher) finishCatchUp(ctx context.Context, eng *engine.Engine) error {
	for total := 0; ; {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		derived, err := eng.FinishCatchUp(stepCtx, deriveBatchSize, func(orderID string, why error) {
			w.Log.Error("cannot derive an order after the catch-up; repair it, and republish it", "order", orderID, "detail", store.Explain(why))
		})
		cancel()
		total += derived
		switch {
		case errors.Is(err, engine.ErrRecovering):
			return nil
		case err != nil:
			return err
		case derived == 0:
			if total > 0 {
				w.Log.Info("caught up", "orders", total)
			}
			return nil
		}
	}
}

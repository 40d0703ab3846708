// Package recovery repairs a database that has lost commits, as by a restore from a backup.
//
// The consumer needs no telling: it always reads on from the database's offsets. What this package adds is
// that nothing is decided or published until it has read all that the topic held when the loss was noticed.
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
	interval    = time.Second
	stepTimeout = 30 * time.Second
	settleSize  = 1000
)

// A Watcher compares the database with the processors' group. Every process that decides anything runs one.
type Watcher struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Log     *slog.Logger
}

// ReadGroupOffsets tells the store how far the group is. It does not use the database.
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

// Check is Mark, and starts a catch-up if the database is behind. A consumer calls it before it reads.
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

// TrackGroupOffsets keeps the marks fresh until ctx ends. It is for a process that leaves the repair to a processor.
func (w Watcher) TrackGroupOffsets(ctx context.Context) {
	retry.Every(ctx, w.Log, "read the group's offsets", interval, w.ReadGroupOffsets)
}

// Run starts catch-ups and finishes them, until ctx ends.
func (w Watcher) Run(ctx context.Context, eng *engine.Engine) {
	retry.Every(ctx, w.Log, "check that the database is whole", interval, func(ctx context.Context) error {
		if err := w.Check(ctx); err != nil {
			return err
		}
		return w.deriveRecovered(ctx, eng)
	})
}

// deriveRecovered derives the orders that a catch-up has touched, once the consumers have reached its target.
func (w Watcher) deriveRecovered(ctx context.Context, eng *engine.Engine) error {
	for total := 0; ; {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		settled, err := eng.DeriveRecovered(stepCtx, settleSize)
		cancel()
		switch total += settled; {
		case errors.Is(err, engine.ErrCatchingUp):
			return nil
		case err != nil:
			return err
		case settled == 0:
			if total > 0 {
				w.Log.Info("caught up", "orders", total)
			}
			return nil
		}
	}
}

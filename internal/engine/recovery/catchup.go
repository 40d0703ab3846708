// Package recovery repairs a database that has lost commits, as by a restore from a backup.
//
// A worker always continues from the database's offsets, so it reads the lost records again by itself. This
// package makes sure that no local event is accepted and no status is published until it has read all that the
// topic held when the loss was noticed. docs/concepts/recovery.md has worked examples.
package recovery

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval        = time.Second
	stepTimeout     = 30 * time.Second
	deriveBatchSize = 1000
)

// ErrNotCompared means that the database is not behind the group, and that the status topic could not tell more.
var ErrNotCompared = errors.New("cannot compare the database with the status topic")

// A Watcher compares the database with the offsets of the processors' group. Every process that writes local
// events runs one.
type Watcher struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Keys    *record.Keyring
	// ConfigID differs between two processes that may read a record differently.
	ConfigID string
	Log      *slog.Logger
}

// ReadGroupOffsets gives the store the group's offsets. It does not use the database.
func (w Watcher) ReadGroupOffsets(ctx context.Context) error {
	_, err := w.readGroupOffsets(ctx)
	return err
}

func (w Watcher) readGroupOffsets(ctx context.Context) (c store.CatchUp, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	committed, err := w.Cluster.Committed(ctx)
	if err != nil {
		return c, err
	}
	log, err := w.Cluster.RawLog(ctx)
	if err != nil {
		return c, err
	}
	c.GroupOffsets = store.GroupOffsets{TopicID: log.TopicID, Offsets: map[int32]int64{}}
	for partition, span := range log.Partitions {
		commit := committed[partition]
		if commit.Config != w.ConfigID {
			commit.ConfigSince = commit.Offset
		}
		c.Offsets[partition] = min(commit.Offset, span.End)
		c.Partitions = append(c.Partitions, store.CatchUpTarget{
			Partition: partition, End: span.End, PublishedTo: commit.PublishedTo, PublishedAt: commit.PublishedAt, ConfigSince: commit.ConfigSince,
		})
	}
	w.Store.SetGroupOffsets(c.GroupOffsets)
	return c, nil
}

// Check is [Watcher.ReadGroupOffsets], and starts a catch-up if the database has lost commits. A worker calls it
// before it reads.
func (w Watcher) Check(ctx context.Context) error {
	catchUp, err := w.readGroupOffsets(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	began, err := w.Store.BeginCatchUp(ctx, catchUp)
	if err == nil && !began {
		if catchUp.Proven, err = w.hasLostChanges(ctx); err != nil {
			err = fmt.Errorf("%w: %w", ErrNotCompared, err)
		}
	}
	if catchUp.Proven {
		began, err = w.Store.BeginCatchUp(ctx, catchUp)
	}
	if began {
		w.Log.Warn("the database has lost commits; catching up from the topic")
	}
	return err
}

// TrackGroupOffsets keeps them fresh until ctx ends. It is for ingest, which leaves the repair to a processor.
func (w Watcher) TrackGroupOffsets(ctx context.Context) {
	retry.Every(ctx, w.Log, "read the group's offsets", interval, w.ReadGroupOffsets)
}

// Run starts catch-ups and finishes them, until ctx ends.
func (w Watcher) Run(ctx context.Context, eng *engine.Engine) {
	holder := rand.Text()
	retry.Every(ctx, w.Log, "check whether the database has lost commits", interval, func(ctx context.Context) error {
		if err := w.Check(ctx); err != nil {
			return err
		}
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		defer cancel()
		state, err := w.Store.StatusTopic(stepCtx)
		switch {
		case err != nil:
			return err
		case state.Due:
			return errors.Join(ignoreFenced(w.readBack(ctx, eng, state, holder)), w.finishCatchUp(ctx, eng))
		case state.Compared:
			return errors.Join(w.finishCatchUp(ctx, eng), w.saveStatusOffsets(ctx, state))
		}
		return nil
	})
}

func (w Watcher) logSkipped(orderID string, why error) {
	w.Log.Error("cannot derive an order after the catch-up; repair it, and republish it", "order", orderID, "detail", store.Explain(why))
}

// finishCatchUp derives the orders that a catch-up has touched, once the workers have reached its target.
func (w Watcher) finishCatchUp(ctx context.Context, eng *engine.Engine) error {
	for total := 0; ; {
		stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
		derived, err := eng.FinishCatchUp(stepCtx, deriveBatchSize, w.logSkipped)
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

package recovery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	readBackLease = "catch-up"
	// Two readers do no harm, so the lease only saves work, and may end in the middle of a slow step.
	readBackTerm = 5 * time.Second
)

// readBack gives the orders what their consumers were told after the backup. It waits until the workers have merged
// all facts, since a checkpoint names payments. It stops the catch-up if the status topic cannot be read back that far.
func (w Watcher) readBack(ctx context.Context, eng *engine.Engine, state store.StatusTopic, holder string) error {
	offsets, err := w.Store.Offsets(ctx)
	if err != nil || slices.ContainsFunc(offsets, func(o store.Offset) bool { return o.Next < o.CatchUpTo }) {
		return err
	}
	hold := func() error {
		held, err := w.Store.HoldLease(ctx, readBackLease, holder, readBackTerm)
		if err == nil && !held {
			return store.ErrFenced
		}
		return err
	}
	if err := hold(); err != nil {
		return err
	}

	rest, err := w.findUnread(ctx, state)
	if err == nil && (rest.missing == "" || state.Incomplete) {
		state.Stop = store.Stop{}
		err = w.read(ctx, &state, rest, func(events []order.Published) error {
			if err := hold(); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, stepTimeout)
			defer cancel()
			unsealed, err := eng.Restore(ctx, events, w.logSkipped)
			state.Unsealed = state.Unsealed || unsealed
			return err
		})
	}
	stop := store.Stop{Reason: store.StopStatusLost, Detail: rest.missing}
	switch {
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		stop = store.Stop{Reason: store.StopStatusDenied, Detail: "the processors' Kafka user lacks Read on " + w.Cluster.Status}
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		stop.Detail = w.Cluster.Status + " was deleted"
	case errors.Is(err, engine.ErrRecovering): // another processor has finished
		return nil
	case err != nil:
		return err
	}

	next := state
	if stop.Detail == "" || state.Incomplete {
		next.Due, next.Compared, next.Stop = false, true, store.Stop{}
	} else {
		next.Stop = stop
	}
	if next.Due && next.Stop != state.Stop {
		w.Log.Error("the catch-up is stopped, since it cannot tell what consumers were told", "reason", stop.Reason, "detail", stop.Detail)
	}
	return w.Store.SaveStatusTopic(ctx, state, next)
}

package recovery

import (
	"context"
	"maps"
	"time"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/retry"
)

const gateInterval = 250 * time.Millisecond

// A RestartGate covers the loss that the group's offsets cannot show: local events whose copies no worker had
// read yet. So a database that has restarted accepts no local event until it has read what the topic held then.
type RestartGate struct {
	Watcher
	epoch  string
	unread kafka.Log // the partitions that it has yet to read to their ends
}

// Run opens the gate after each restart, until ctx ends.
func (g *RestartGate) Run(ctx context.Context) {
	retry.Every(ctx, g.Log, "check whether the database has restarted", interval, func(ctx context.Context) error {
		for ticks := time.Tick(gateInterval); ; {
			if err := g.Check(ctx); err != nil {
				return err
			}
			select {
			case <-ticks:
			case <-ctx.Done():
				return nil
			}
		}
	})
}

// Check opens the gate if the database has read enough. It is not safe for concurrent use.
func (g *RestartGate) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	present, err := g.Store.Epoch(ctx)
	if err != nil || present.GateOpen && present.ID == g.epoch {
		return err
	}
	if present.ID != g.epoch { // also for a new database, whose gate is open from the start
		if err := g.Watcher.Check(ctx); err != nil {
			return err
		}
	}
	if present.GateOpen {
		g.epoch = present.ID
		return nil
	}
	if present.ID != g.epoch {
		if g.unread, err = g.Cluster.RawLog(ctx); err != nil {
			g.epoch = ""
			return err
		}
		g.epoch = present.ID
		maps.DeleteFunc(g.unread.Partitions, func(_ int32, span kafka.Span) bool { return span.End == 0 })
		g.Log.Info("the database has restarted; local events are refused until it has read the backlog")
	}

	offsets, err := g.Store.Offsets(ctx)
	if err != nil {
		return err
	}
	for _, offset := range offsets {
		// A stopped partition is not waited for. Otherwise a plain restart would refuse all orders until an operator came.
		if offset.Stop.Reason != "" || offset.Next >= g.unread.Partitions[offset.Partition].End {
			delete(g.unread.Partitions, offset.Partition)
		}
	}
	if len(g.unread.Partitions) > 0 {
		return nil
	}
	return g.Store.OpenRestartGate(ctx, present.ID)
}

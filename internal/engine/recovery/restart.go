package recovery

import (
	"context"
	"maps"
	"time"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/retry"
)

const probationInterval = 250 * time.Millisecond

// A RestartGate covers the loss that the group's offsets cannot show: local events whose copies no consumer had
// read yet. So a database that has restarted decides nothing until it has read what the topic held then.
type RestartGate struct {
	Watcher
	epoch  string
	unread kafka.Log // the partitions that it has yet to read to their ends
}

// Run ends probations until ctx ends.
func (p *RestartGate) Run(ctx context.Context) {
	retry.Every(ctx, p.Log, "check whether the database has restarted", interval, func(ctx context.Context) error {
		for ticks := time.Tick(probationInterval); ; {
			if err := p.Check(ctx); err != nil {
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

// Check vouches for the database if it has read enough. It is not safe for concurrent use.
func (p *RestartGate) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	present, err := p.Store.Epoch(ctx)
	if err != nil || present.Recovered {
		return err
	}
	if present.ID != p.epoch {
		if p.unread, err = p.Cluster.RawLog(ctx); err != nil {
			p.epoch = ""
			return err
		}
		p.epoch = present.ID
		maps.DeleteFunc(p.unread.Partitions, func(_ int32, span kafka.Span) bool { return span.End == 0 })
		p.Log.Info("the database has restarted; it decides nothing until it has read the backlog")
	}

	offsets, err := p.Store.Offsets(ctx)
	if err != nil {
		return err
	}
	for _, offset := range offsets {
		// A stopped partition is excused, or a plain restart would close the shop until an operator came.
		if offset.Stop.Reason != "" || offset.Next >= p.unread.Partitions[offset.Partition].End {
			delete(p.unread.Partitions, offset.Partition)
		}
	}
	if len(p.unread.Partitions) > 0 {
		return nil
	}
	return p.Store.MarkRecovered(ctx, present.ID)
}

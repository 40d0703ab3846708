// Package outbox publishes what transactions have left in the outbox table: at least once, and in order
// for each order. A message that the broker refuses is parked, and those of other orders go on.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	batchSize = 2000
	// A publish happens inside a transaction, and must give up before the database ends that as idle.
	publishTimeout = 4 * time.Second
	passTimeout    = 20 * time.Second
	// Rows of this process wake the relay at once. Only those of other processes wait for the poll.
	pollInterval = 200 * time.Millisecond
	busyInterval = 10 * time.Millisecond
)

// A Relay moves messages from the outbox to their topics. Any number may run; they take turns.
type Relay struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Keys    *record.Keyring
	Tracer  *tracing.Tracer
	Log     *slog.Logger
}

// Run relays until ctx ends, and then makes one last pass.
func (r *Relay) Run(ctx context.Context) {
	var queues sync.WaitGroup
	queues.Go(func() { r.relay(ctx, store.StatusEvents, r.Cluster.Status) })
	queues.Go(func() { r.relay(ctx, store.LocalCopies, r.Cluster.Raw) })
	queues.Wait()
}

func (r *Relay) relay(ctx context.Context, queue store.OutboxQueue, topic string) {
	// It returns only when ctx has ended.
	_ = retry.Until(ctx, r.Log.With("topic", topic), "publish the outbox", func(ctx context.Context) error {
		// A new client after each failure also gets past a topic that was deleted and made again.
		producer, err := r.Cluster.NewProducer(publishTimeout)
		if err != nil {
			return err
		}
		defer producer.Close()
		for {
			last := ctx.Err() != nil
			pause, err := r.pass(ctx, queue, producer)
			if err != nil || last {
				return err
			}
			select {
			case <-ctx.Done():
			case <-r.Store.OutboxFilled(queue):
			case <-time.After(pause):
			}
		}
	})
}

// pass publishes one batch, and returns how long to wait before the next.
func (r *Relay) pass(ctx context.Context, queue store.OutboxQueue, producer *kgo.Client) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), passTimeout)
	defer cancel()
	p := publication{producer: producer, held: map[string]bool{}}
	var publishErr error // what was published before it is still deleted, and so is not sent again with each retry
	var taken int
	trace := passTrace{Batch: tracing.Batch{Tracer: r.Tracer, Name: "publish batch"}}
	err := r.Store.Relay(ctx, queue, batchSize, func(rows []store.OutboxRow) store.Relayed {
		messages := make([]outgoing, len(rows))
		trace.Size = len(rows)
		for i, row := range rows {
			row.Trace = trace.start(row, r.Cluster.Status)
			messages[i] = outgoing{row, r.record(row.Message)}
		}
		taken, p.deadline = len(rows), time.Now().Add(sendWindow)
		publishErr = p.sendAll(ctx, messages)
		trace.end(p.Relayed)
		return p.Relayed
	})
	switch {
	case errors.Is(err, store.ErrRelayBusy): // its pass may have begun before our rows committed
		return busyInterval, nil
	case err != nil:
		return 0, errors.Join(publishErr, err)
	}
	for _, m := range p.Parked {
		trace.rows[m.ID].Log(r.Log).Error("message parked", "id", m.ID, "reason", m.Reason, "detail", m.Detail)
	}
	if taken == batchSize || len(p.Published) < taken {
		return 0, publishErr
	}
	return pollInterval, publishErr
}

// record seals a message only now, under today's key.
func (r *Relay) record(message event.Message) *kgo.Record {
	if message.Local {
		return r.Keys.Seal(r.Cluster.Raw, message.Key, record.LocalCopy(message))
	}
	return r.Keys.SealStatus(r.Cluster.Status, message)
}

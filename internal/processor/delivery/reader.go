package delivery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/feed"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const (
	readTimeout       = 15 * time.Second
	watermarkInterval = time.Second
	// Kafka forgets the offsets of a group without members, by default a week after their last commit.
	watermarkRenewal = time.Minute
	// Far above what Tillwire publishes, and below what an index entry may hold.
	maxEventIDBytes = 1000
)

// A batch is a destination's events up to a cursor, or else a gap.
type batch struct {
	events  []event
	next    kafka.Cursor
	refusal string // why a record was left out for its seal, if one was
	gap     *kafka.GapError
}

// A reader is the Kafka side of a session. An outage of Kafka does not end the session, whose rows can still be delivered.
type reader struct {
	cluster *kafka.Cluster
	keys    *record.Keyring
	types   []config.Enum
	limit   int // records in a batch
	tracer  *tracing.Tracer
	log     *slog.Logger
}

// run sends the batches that follow a cursor, until ctx ends or it has sent a gap.
func (r reader) run(ctx context.Context, from kafka.Cursor, batches chan<- batch) {
	// It returns only then.
	_ = retry.Until(ctx, r.log, "read the status topic", func(ctx context.Context) error {
		for {
			b, err := r.read(ctx, from)
			if err != nil {
				return err
			}
			if b.gap == nil && maps.Equal(b.next.Positions, from.Positions) {
				r.cluster.AwaitStatus(ctx, from)
				continue
			}
			select {
			case batches <- b:
				from = b.next
			case <-ctx.Done():
				return ctx.Err()
			}
			if b.gap != nil {
				return nil //nolint:nilerr // the session has the gap, and deals with it
			}
		}
	})
}

func (r reader) read(ctx context.Context, from kafka.Cursor) (batch, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	records, next, err := r.cluster.StatusAfter(ctx, from, r.limit)
	if gap, ok := errors.AsType[*kafka.GapError](err); ok {
		return batch{gap: gap}, nil
	}
	b, at := batch{next: next}, from.Clone()
	for _, read := range records {
		switch delivery, wanted, err := r.decode(read); {
		case err != nil:
			r.log.Error("a record of the status topic is not delivered", "partition", read.Partition, "offset", read.Offset, "error", err)
			if errors.Is(err, errBadSeal) {
				b.refusal = fmt.Sprintf("the record at offset %d of partition %d of %s was not delivered: %v", read.Offset, read.Partition, read.Topic, err)
			}
		case wanted:
			delivery.BeforeMilli = at.Positions[read.Partition].LastMilli
			b.events = append(b.events, event{delivery, at.Positions[read.Partition]})
		}
		at.Positions[read.Partition] = kafka.After(read)
	}
	return b, err
}

var (
	errNoEvent = errors.New("it is no status event")
	errBadSeal = errors.New("its seal is missing or wrong")
)

func (r reader) decode(read *kgo.Record) (d store.Delivery, wanted bool, err error) {
	e, err := orderstatus.Parse(read.Value)
	if err != nil || payment.CheckOrderID(e.Data.OrderID) != nil || len(e.ID) > maxEventIDBytes || !store.IsText(e.ID+e.Type) {
		return d, false, errNoEvent
	}
	if verdict := feed.CheckSeal(r.keys, read, e.Data.Ship); verdict == feed.Refused {
		return d, false, errBadSeal
	} else if verdict == feed.UnknownKey && e.Data.Ship {
		r.log.Warn("an event that ships is sealed under an unknown key, and is delivered unchecked", "partition", read.Partition, "offset", read.Offset)
	}
	return store.Delivery{
		OrderID: e.Data.OrderID, EventID: e.ID, Type: e.Type, Sequence: e.Data.Sequence,
		Body:      bytes.Clone(read.Value), // or it would keep its whole fetch in memory
		Partition: read.Partition, Offset: read.Offset, PublishedAt: read.Timestamp,
		Trace: r.tracer.Accept(record.StatusTrace(read)),
	}, e.Data.Ship || len(r.types) == 0 || slices.Contains(r.types, config.Enum(e.Type)), nil
}

// commitWatermarks copies a destination's low watermark to Kafka until ctx ends. It copies only what the database has
// committed, so the watermark may be too low, which repeats events, and is never too high.
func (s *Service) commitWatermarks(ctx context.Context, name string, log *slog.Logger) {
	var last store.StatusCursor
	var lastAt time.Time
	retry.Every(ctx, log, "commit the delivery watermark", watermarkInterval, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		mark, err := s.Store.DeliveryWatermark(ctx, name)
		if err != nil || mark.TopicID == last.TopicID && maps.Equal(mark.Positions, last.Positions) && time.Since(lastAt) < watermarkRenewal {
			return err
		}
		if err := s.Cluster.CommitWatermark(ctx, name, fromStore(mark)); err != nil {
			return err
		}
		last, lastAt = mark, time.Now()
		return nil
	})
}

package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider"
)

// ErrPurged means that the topic no longer holds a record.
var ErrPurged = errors.New("the topic no longer holds the event's record: its retention has purged it")

// Fetch returns the record at an event's place in the topic, once its seal is found good.
func Fetch(ctx context.Context, cluster *kafka.Cluster, decoder decode.Decoder, key event.Key, at event.Position) (record.Record, error) {
	log, err := cluster.RawLog(ctx)
	if err != nil {
		return record.Record{}, err
	}
	if held := log.Partitions[at.Partition]; at.Offset < held.Start || at.Offset >= held.End {
		return record.Record{}, ErrPurged
	}
	var reading decode.Reading
	if err := cluster.Read(ctx, at.Partition, kafka.Span{Start: at.Offset, End: at.Offset + 1}, func(sealed *kgo.Record) error {
		reading = decoder.Decode(sealed)
		return nil
	}); err != nil {
		return record.Record{}, err
	}
	switch {
	case reading.Fault != nil && reading.Record.Kind == "":
		return record.Record{}, fmt.Errorf("the event's record cannot be opened: %s", reading.Fault.Detail)
	case reading.Fault != nil, // today's config cannot read it, which is when its bytes are needed most
		slices.ContainsFunc(reading.Events, func(e event.Event) bool { return e.Key == key }),
		slices.ContainsFunc(reading.Ignored, func(e provider.Event) bool { return e.ID == key.ID }):
		return reading.Record, nil
	default:
		return record.Record{}, errors.New("another event is at that place in the topic, which was truncated or made again")
	}
}

package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/test/chaos/check"
)

// A position is a place in the raw topic.
type position struct {
	partition int32
	offset    int64
}

// ReadBack reads both topics and the database, with new clients and none of the services' code.
func (s *Site) ReadBack(ctx context.Context) (check.State, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	webhooks, copied, err := s.readRaw(ctx)
	if err != nil {
		return check.State{}, fmt.Errorf("read %s: %w", s.RawTopic, err)
	}
	state, err := readDatabase(ctx, s.Postgres.URL(database), webhooks)
	if err != nil {
		return state, fmt.Errorf("read the database: %w", err)
	}
	state.Copied = copied
	if state.Published, err = s.readStatus(ctx); err != nil {
		return state, fmt.Errorf("read %s: %w", s.statusTopic, err)
	}
	return state, nil
}

// readRaw returns the fingerprints of the webhooks, and the time of each order's earliest registration.
func (s *Site) readRaw(ctx context.Context) (webhooks map[position]string, copied map[string]time.Time, err error) {
	webhooks, copied = map[position]string{}, map[string]time.Time{}
	err = s.readTopic(ctx, s.RawTopic, func(record *kgo.Record) error {
		if slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == "tillwire-kind" && string(h.Value) == "webhook" }) {
			webhooks[position{record.Partition, record.Offset}] = check.Fingerprint(record.Value)
			return nil
		}
		var local struct {
			Type, Order string
			At          time.Time `json:"received_at"`
		}
		err := json.Unmarshal(record.Value, &local)
		if earliest, found := copied[local.Order]; local.Type == "shop.registered" && (!found || local.At.Before(earliest)) {
			copied[local.Order] = local.At
		}
		return err
	})
	return webhooks, copied, err
}

func (s *Site) readStatus(ctx context.Context) (map[string][]check.Change, error) {
	published := map[string][]check.Change{}
	return published, s.readTopic(ctx, s.statusTopic, func(record *kgo.Record) error {
		var event struct {
			ID, Type string
			Time     time.Time
			Data     struct {
				check.Standing
				Sequence int64
			}
		}
		err := json.Unmarshal(record.Value, &event)
		order := string(record.Key)
		published[order] = append(published[order],
			check.Change{Standing: event.Data.Standing, ID: event.ID, Type: event.Type, Sequence: event.Data.Sequence, At: event.Time})
		return err
	})
}

func (s *Site) readTopic(ctx context.Context, topic string, each func(*kgo.Record) error) error {
	client, err := s.Kafka.DirectClient(kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()))
	if err != nil {
		return err
	}
	defer client.Close()
	var ends kadm.ListedOffsets
	if err := Await(ctx, func() (err error) {
		ends, err = kadm.NewClient(client).ListEndOffsets(ctx, topic)
		return errors.Join(err, ends.Error())
	}); err != nil {
		return err
	}

	var unread int64
	ends.Each(func(end kadm.ListedOffset) { unread += end.Offset })
	for unread > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if record.Offset < ends[topic][record.Partition].Offset {
				unread--
			}
			if err := each(record); err != nil {
				return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
			}
		}
	}
	return nil
}

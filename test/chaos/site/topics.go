package site

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness"
)

// A position is a place in the raw topic.
type position struct {
	partition int32
	offset    int64
}

// ReadBack reads both topics and the database, with new clients and none of the services' code.
func (s *Site) ReadBack(ctx context.Context) (check.State, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Poll.Limit)
	defer cancel()
	webhooks, copied, err := s.readRaw(ctx)
	if err != nil {
		return check.State{}, err
	}
	state, err := readDatabase(ctx, s.Database, webhooks)
	if err != nil {
		return state, fmt.Errorf("read the database: %w", err)
	}
	state.Copied = copied
	state.Published, err = s.readStatus(ctx)
	return state, err
}

// readRaw returns the fingerprints of the webhooks, and the time of each order's earliest registration.
func (s *Site) readRaw(ctx context.Context) (webhooks map[position]string, copied map[string]time.Time, err error) {
	webhooks, copied = map[position]string{}, map[string]time.Time{}
	err = s.ReadTopic(ctx, harness.RawTopic, func(record *kgo.Record) error {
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
	return published, s.ReadTopic(ctx, harness.StatusTopic, func(record *kgo.Record) error {
		var event struct {
			ID, Type string
			Time     time.Time
			Data     struct {
				check.Snapshot
				Sequence int64
			}
		}
		err := json.Unmarshal(record.Value, &event)
		order := string(record.Key)
		published[order] = append(published[order],
			check.Change{Snapshot: event.Data.Snapshot, ID: event.ID, Type: event.Type, Sequence: event.Data.Sequence, At: event.Time})
		return err
	})
}

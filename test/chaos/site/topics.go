package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/harness"
)

// A position is a place in the raw topic.
type position struct {
	partition int32
	offset    int64
}

// ReadBack reads the raw topic and the database with none of the services' code, and adds what the consumer and the
// receiver got.
func (s *Site) ReadBack(ctx context.Context) (check.State, error) {
	ctx, cancel := context.WithTimeout(ctx, s.Poll.Limit)
	defer cancel()
	webhooks, copied, err := s.readRaw(ctx)
	if err != nil {
		return check.State{}, err
	}
	state, err := readDatabase(ctx, s.Database, webhooks, s.destroyed)
	if err != nil {
		return state, fmt.Errorf("read the database: %w", err)
	}
	state.Copied, state.Delivered = copied, s.delivered()
	state.Published, err = s.Consumer.awaitEnd(ctx)
	return state, err
}

// readRaw returns the fingerprints of the webhooks, and the time of each order's earliest registration.
func (s *Site) readRaw(ctx context.Context) (webhooks map[position]string, copied map[string]time.Time, err error) {
	webhooks, copied = map[position]string{}, map[string]time.Time{}
	err = s.ReadTopic(ctx, harness.RawTopic, func(record *kgo.Record) error {
		if isWebhook(record) {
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

func isWebhook(record *kgo.Record) bool { return header(record, "tillwire-kind") == "webhook" }

func header(record *kgo.Record, key string) string {
	for _, h := range record.Headers {
		if h.Key == key {
			return string(h.Value)
		}
	}
	return ""
}

// DeleteStatusTopic deletes the topic once the consumer has read it. Nothing may be able to write to it meanwhile.
// Delivery is not waited for, so the events from its positions on may be lost to it.
func (s *Site) DeleteStatusTopic(ctx context.Context, deliveryPositions map[int32]int64) error {
	if _, err := s.Consumer.awaitEnd(ctx); err != nil {
		return err
	}
	s.Consumer.stop()
	s.Consumer.markDestroyed(deliveryPositions)
	_, err := s.KafkaAdmin.DeleteTopic(ctx, s.Prefix+harness.StatusTopic)
	return err
}

// CreateStatusTopic makes the topic again, unless a service that started has done so.
func (s *Site) CreateStatusTopic(ctx context.Context) error {
	_, err := s.KafkaAdmin.CreateTopic(ctx, Partitions, int16(len(s.Kafka.Nodes)), nil, s.Prefix+harness.StatusTopic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return err
	}
	if _, err := endOffsets(ctx, s.Installation, harness.StatusTopic); err != nil {
		return err
	}
	return s.Consumer.start()
}

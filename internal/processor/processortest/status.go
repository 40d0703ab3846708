package processortest

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// Change returns a status event whose id is "ORDER:SEQUENCE".
func Change(orderID string, sequence int64) orderstatus.Event {
	return orderstatus.Event{
		ID: fmt.Sprint(orderID, ":", sequence), Type: orderstatus.TypeUpdated, Data: orderstatus.Data{OrderID: orderID, Sequence: sequence},
	}
}

// Publish puts sealed events on a partition of the status topic, later by the clock than all before.
func (f *Fixture) Publish(partition int32, events ...orderstatus.Event) {
	f.t.Helper()
	records := make([]*kgo.Record, len(events))
	for i, e := range events {
		records[i] = f.sealStatus(f.Decoder.Keys, e)
	}
	f.publishRecords(partition, records...)
}

// PublishSeals puts an event with each kind of seal on partition 0. It returns the ids of those that must be passed on,
// and how many must not. Those have the id of the real event that follows them.
func (f *Fixture) PublishSeals() (passed []string, refused int) {
	f.t.Helper()
	otherKeys, err := record.KeyringFromEnv(config.Env{config.SealKeys: harness.NewSealKey()})
	assert.Must(f.t, err)
	sealed := func(keys *record.Keyring, sequence int64, ship bool) *kgo.Record {
		e := Change("A", sequence)
		e.Data.Ship = ship
		return f.sealStatus(keys, e)
	}
	own := f.Decoder.Keys
	firstRelease, unsealed, madeToShip, madeNotToShip := sealed(own, 1, false), sealed(own, 3, true), sealed(own, 3, false), sealed(own, 3, true)
	firstRelease.Headers, unsealed.Headers = nil, nil
	madeToShip.Value, madeNotToShip.Value = madeNotToShip.Value, madeToShip.Value
	f.publishRecords(0, firstRelease, sealed(otherKeys, 2, true), unsealed, madeToShip, madeNotToShip, sealed(own, 3, true))
	return []string{"A:1", "A:2", "A:3"}, 3
}

func (f *Fixture) sealStatus(keys *record.Keyring, e orderstatus.Event) *kgo.Record {
	body, err := json.Marshal(e)
	assert.Must(f.t, err)
	return keys.SealStatus(f.Cluster.Status, event.Message{Key: e.Data.OrderID, Body: body, Checkpoint: []byte("{}")})
}

func (f *Fixture) publishRecords(partition int32, records ...*kgo.Record) {
	f.t.Helper()
	f.published = time.UnixMilli(max(f.published.UnixMilli()+1, time.Now().UnixMilli()))
	for _, r := range records {
		r.Partition, r.Timestamp = partition, f.published
	}
	producer, err := f.KafkaClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(50*time.Millisecond), kgo.UnknownTopicRetries(-1))
	assert.Must(f.t, err)
	defer producer.Close()
	assert.Must(f.t, producer.ProduceSync(f.t.Context(), records...).FirstErr())
}

func (f *Fixture) kafkaAdmin() *kadm.Client {
	client, err := f.KafkaClient()
	assert.Must(f.t, err)
	f.t.Cleanup(client.Close)
	return kadm.NewClient(client)
}

// ExpireStatus deletes a partition's records below an offset, as retention does.
func (f *Fixture) ExpireStatus(partition int32, below int64) {
	f.t.Helper()
	offsets := kadm.Offsets{}
	offsets.AddOffset(f.Cluster.Status, partition, below, -1)
	deleted, err := f.kafkaAdmin().DeleteRecords(f.t.Context(), offsets)
	assert.Must(f.t, err)
	assert.Must(f.t, deleted.Error())
}

// RecreateStatusTopic deletes the status topic, and creates it again.
func (f *Fixture) RecreateStatusTopic() {
	f.t.Helper()
	old, err := f.Cluster.StatusTopicID(f.t.Context())
	assert.Must(f.t, err)
	_, err = f.kafkaAdmin().DeleteTopic(f.t.Context(), f.Cluster.Status)
	assert.Must(f.t, err)
	assert.Eventually(f.t, "the new topic has its leaders", func() bool {
		_, _ = f.Cluster.EnsureTopics(f.t.Context(), []string{f.Cluster.Status}) // the log shows whether it worked
		log, err := f.Cluster.StatusLog(f.t.Context())
		return err == nil && log.TopicID != old
	})
}

// AddStatusPartition gives the status topic a third partition.
func (f *Fixture) AddStatusPartition() {
	f.t.Helper()
	_, err := f.kafkaAdmin().UpdatePartitions(f.t.Context(), 3, f.Cluster.Status)
	assert.Must(f.t, err)
	assert.Eventually(f.t, "the new partition has its leader", func() bool {
		log, err := f.Cluster.StatusLog(f.t.Context())
		return err == nil && len(log.Partitions) == 3
	})
}

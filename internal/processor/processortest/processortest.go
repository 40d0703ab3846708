// Package processortest gives a test of one part of the processor a database and topics, with no service running.
package processortest

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/storetest"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

// A Fixture has a migrated database, topics of two partitions, and one endpoint, "shop".
type Fixture struct {
	*harness.Installation
	Store   *store.Store
	Engine  *engine.Engine
	Cluster *kafka.Cluster
	Decoder decode.Decoder
	Log     *slog.Logger

	t         *testing.T
	published time.Time // the timestamp of the last status event
}

// New returns a fixture that lasts as long as the test, which it makes parallel.
func New(t *testing.T) *Fixture {
	t.Parallel()
	return NewOn(t, harness.Kafka(t))
}

// NewOn returns a fixture on a broker of the test's own.
func NewOn(t *testing.T, broker string) *Fixture {
	db, url := storetest.New(t)
	f := &Fixture{
		Installation: harness.NewInstallation(rand.Text()+".", t.TempDir(), broker, url),
		Store:        db, Engine: engine.New(db, order.Policy{}), Log: slog.New(slog.NewTextHandler(t.Output(), nil)), t: t,
	}
	f.Partitions = 2
	f.Configure("")
	cfg, err := f.ParsedConfig()
	assert.Must(t, err)
	f.Decoder.Keys, err = record.KeyringFromEnv(f.Env)
	assert.Must(t, err)
	f.Cluster, err = kafka.Connect(cfg, f.Env, slog.New(slog.DiscardHandler))
	assert.Must(t, err)
	t.Cleanup(f.Cluster.Close)
	assert.Eventually(t, "the topics exist", func() bool {
		_, err := f.Cluster.EnsureTopics(t.Context(), []string{f.Cluster.Raw, f.Cluster.Status})
		return err == nil
	})
	return f
}

// Configure gives the decoder's endpoint further keys, such as "order_id_key: ref".
func (f *Fixture) Configure(keys string) {
	f.Config = "endpoints: {shop: {provider: hmac, secrets: [{env: S}], " + keys + "}}"
	cfg, err := f.ParsedConfig()
	assert.Must(f.t, err)
	f.Decoder.Endpoints, err = endpoint.NewSet(cfg)
	assert.Must(f.t, err)
}

// Watcher returns a watcher for the present config.
func (f *Fixture) Watcher() recovery.Watcher {
	cfg, err := f.ParsedConfig()
	assert.Must(f.t, err)
	return recovery.Watcher{Cluster: f.Cluster, Store: f.Store, Keys: f.Decoder.Keys, ConfigID: cfg.ReadingID(""), Log: f.Log}
}

// Go runs a part of the processor until the returned function is called, or the test ends.
func (f *Fixture) Go(run func(context.Context)) (stop func()) {
	stop = app.InBackground(f.t.Context(), run)
	f.t.Cleanup(stop)
	return stop
}

// Register registers orders of 100 USD cents.
func (f *Fixture) Register(orderIDs ...string) {
	for _, id := range orderIDs {
		_, err := f.Engine.Register(f.t.Context(), id, order.Registration{Amount: 100, Currency: "USD"})
		assert.Must(f.t, err)
	}
}

// Paid returns the body of a webhook that pays an order.
func Paid(orderID string) string {
	return fmt.Sprintf(`{"id":"evt_%s","type":"payment.succeeded","order_id":%[1]q,"amount":100,"currency":"USD"}`, orderID)
}

// Produce puts a webhook on the raw topic as ingest would, and returns its record.
func (f *Fixture) Produce(partition int32, endpointName, body string) *kgo.Record {
	return f.ProduceAll(partition, endpointName, body)[0]
}

// ProduceAll is [Fixture.Produce] for several webhooks.
func (f *Fixture) ProduceAll(partition int32, endpointName string, bodies ...string) (records []*kgo.Record) {
	start := time.Now()
	for i, body := range bodies {
		records = append(records, f.Decoder.Keys.Seal(f.Cluster.Raw, "", record.Record{
			Kind: record.Webhook, Endpoint: endpointName, Source: "shop", ReceivedAt: start.Add(time.Duration(i) * time.Microsecond), Body: []byte(body),
		}))
		records[i].Partition = partition
	}
	producer, err := f.KafkaClient(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	assert.Must(f.t, err)
	defer producer.Close()
	assert.Must(f.t, producer.ProduceSync(f.t.Context(), records...).FirstErr())
	return records
}

// Apply commits records as the consumer would. They must be the next ones of one partition.
func (f *Fixture) Apply(records ...*kgo.Record) {
	log, err := f.Cluster.RawLog(f.t.Context())
	assert.Must(f.t, err)
	offsets, err := f.Store.ClaimPartitions(f.t.Context(), log.TopicID, []int32{records[0].Partition})
	assert.Must(f.t, err)
	offsets[0].Next += int64(len(records))
	batch := engine.Batch{Advances: []store.Advance{{From: records[0].Offset, To: offsets[0]}}}
	for _, sealed := range records {
		reading := f.Decoder.Decode(sealed)
		batch.Events = append(batch.Events, reading.Events...)
		if fault := reading.Fault; fault != nil {
			batch.Quarantined = append(batch.Quarantined, store.Quarantined(reading.Position, "shop", fault.Reason, fault.Detail, time.Now()))
		}
	}
	_, err = f.Engine.Apply(f.t.Context(), batch)
	assert.Must(f.t, err)
}

// Count counts the rows of a FROM clause.
func (f *Fixture) Count(from string) int { return harness.Count(f.t, f.Database, from) }

// Await waits until a FROM clause has a number of rows.
func (f *Fixture) Await(from string, rows int) {
	f.t.Helper()
	assert.Eventually(f.t, fmt.Sprint(rows, " rows are in ", from), func() bool { return f.Count(from) == rows })
}

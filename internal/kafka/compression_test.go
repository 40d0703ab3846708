package kafka_test

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestRecordsAreWrittenWithTheConfiguredCodecAndReadBack(t *testing.T) {
	for id, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} { // in the order of Kafka's ids
		t.Run(codec, func(t *testing.T) {
			cfg, err := config.Parse("f.yaml", []byte("endpoints: {a: {provider: hmac}}\nkafka: {compression: "+codec+"}"))
			assert.Must(t, err)
			env := config.Env{config.KafkaBrokers: harness.EmbeddedBroker(t).ListenAddrs()[0]}
			cluster, err := kafka.Connect(cfg, env, slog.New(slog.DiscardHandler))
			assert.Must(t, err)
			defer cluster.Close()
			_, err = cluster.EnsureTopics(t.Context(), []string{cluster.Status})
			assert.Must(t, err)
			producer, err := cluster.NewProducer(time.Minute)
			assert.Must(t, err)
			defer producer.Close()
			value := bytes.Repeat([]byte("paid "), 200)
			assert.Must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: cluster.Status, Value: value}).FirstErr())

			log, err := cluster.StatusLog(t.Context())
			assert.Must(t, err)
			records, _, err := cluster.StatusAfter(t.Context(), log.Start(), 1)
			assert.Must(t, err)
			assert.Equal(t, "the codec", int(records[0].Attrs.CompressionType()), id)
			assert.Equal(t, "the value", records[0].Value, value)
		})
	}
}

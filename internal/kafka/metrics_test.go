package kafka_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/test/harness"
	"github.com/tillwire/tillwire/test/harness/assert"
)

func TestClientsShareTheirMetricsAndClosingOneKeepsItsCounts(t *testing.T) {
	cluster := connect(t, harness.EmbeddedBroker(t).ListenAddrs()[0])
	_, err := cluster.EnsureTopics(t.Context(), []string{cluster.Raw})
	assert.Must(t, err)
	var producers [2]*kgo.Client
	for i := range producers {
		producers[i], err = cluster.NewProducer(time.Minute)
		assert.Must(t, err)
	}
	for _, producer := range producers {
		assert.Must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: cluster.Raw}).FirstErr())
		producer.Close()
	}

	assert.Eventually(t, "both records are counted in one series", func() bool {
		families, err := cluster.Metrics.Gather()
		assert.Must(t, err)
		for _, family := range families {
			if family.GetName() == "tillwire_kafka_produce_records_total" {
				return len(family.Metric) == 1 && family.Metric[0].Counter.GetValue() == 2
			}
		}
		return false
	})
}

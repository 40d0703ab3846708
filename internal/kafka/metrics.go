package kafka

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/plugin/kprom"
)

// clientMetrics returns an option that counts a client's traffic under the label client=kind. Any number of clients
// may use it. Its hooks run for each request and each batch, and never for each record.
func clientMetrics(registry prometheus.Registerer, kind string, histograms ...kprom.Histogram) kgo.Opt {
	m := kprom.NewMetrics("tillwire", kprom.Subsystem("kafka"),
		kprom.Registerer(withoutGauges{registry}),
		kprom.WithStaticLabel(prometheus.Labels{"client": kind}),
		kprom.FetchAndProduceDetail(kprom.ByTopic, kprom.Records, kprom.Batches, kprom.UncompressedBytes),
		kprom.Histograms(append(histograms, kprom.RequestThrottled)...),
		kprom.NativeBucketFactor(1), // classic buckets only, as in the other histograms
	)
	// Given all its hooks, kprom registers its series for each new client and deletes them when that client closes.
	// Two workers would then collide, and one that rejoins after a failure would erase the count of its errors. So the
	// series are registered once, here, and clients get only the hooks that count.
	m.OnNewClient(nil)
	return kgo.WithHooks(struct {
		kgo.HookBrokerConnect
		kgo.HookBrokerDisconnect
		kgo.HookBrokerE2E
		kgo.HookBrokerThrottle
		kgo.HookProduceBatchWritten
		kgo.HookFetchBatchRead
	}{m, m, m, m, m, m})
}

// withoutGauges leaves out kprom's gauges of buffered records, which can only read a single client.
type withoutGauges struct{ prometheus.Registerer }

func (r withoutGauges) MustRegister(collectors ...prometheus.Collector) {
	for _, collector := range collectors {
		if _, isGauge := collector.(prometheus.GaugeFunc); !isGauge {
			r.Registerer.MustRegister(collector)
		}
	}
}

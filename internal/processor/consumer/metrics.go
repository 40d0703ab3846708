package consumer

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// recordMetrics count the records that gave no event to apply.
type recordMetrics struct{ ignored, quarantined *prometheus.CounterVec }

func newMetrics(registry prometheus.Registerer, endpoints endpoint.Set) *recordMetrics {
	factory := promauto.With(registry)
	m := &recordMetrics{
		ignored: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_events_ignored_total", Help: "Signed events that were not meant to have an effect.",
		}, []string{"endpoint", "reason"}),
		quarantined: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_records_quarantined_total", Help: "Records that can never be applied.",
		}, []string{"reason"}),
	}
	// The last three stop a partition, and are quarantined when an operator resumes it.
	for _, reason := range []string{decode.BadSeal, decode.Unreadable, decode.ReusedTransmission, decode.UnknownFormat, decode.UnknownKey, decode.UnknownEndpoint} {
		m.quarantined.WithLabelValues(reason)
	}
	for name := range endpoints {
		for reason := range provider.Explanations {
			m.ignored.WithLabelValues(name, string(reason))
		}
	}
	return m
}

func (m *recordMetrics) observe(readings []decode.Reading) {
	for _, reading := range readings {
		if reading.Fault != nil {
			m.quarantined.WithLabelValues(reading.Fault.Reason).Inc()
		}
		for _, ignored := range reading.Ignored {
			m.ignored.WithLabelValues(reading.Record.Endpoint, string(ignored.Ignored)).Inc()
		}
	}
}

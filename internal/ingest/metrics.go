package ingest

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

type metrics struct {
	verified, rejected, answered *prometheus.CounterVec
	throttled                    prometheus.Counter
	verification                 *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer, endpoints endpoint.Set) *metrics {
	factory := promauto.With(registry)
	m := &metrics{
		verified: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_webhooks_verified_total", Help: "Requests whose signature was good.",
		}, []string{"endpoint"}),
		rejected: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_webhooks_rejected_total", Help: "Requests that were rejected.",
		}, []string{"endpoint", "reason"}),
		answered: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_calls_answered_total", Help: "Verified calls of synchronous providers, by the protocol's code.",
		}, []string{"endpoint", "code"}),
		throttled: factory.NewCounter(prometheus.CounterOpts{
			Name: "tillwire_webhooks_throttled_total", Help: "Rejected requests that got 429 because their address had too many.",
		}),
		verification: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tillwire_verification_seconds", Help: "Time to check a signature.",
			Buckets: prometheus.ExponentialBuckets(0.000004, 4, 8),
		}, []string{"endpoint"}),
	}
	m.rejected.WithLabelValues("", string(record.UnknownEndpoint))
	for name, e := range endpoints {
		if e.Sync != nil {
			m.answered.WithLabelValues(name, "0")
		}
		m.verified.WithLabelValues(name)
		m.verification.WithLabelValues(name)
		for _, reason := range record.Reasons {
			if reason != record.UnknownEndpoint {
				m.rejected.WithLabelValues(name, string(reason))
			}
		}
	}
	return m
}

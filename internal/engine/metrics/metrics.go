// Package metrics counts what became of the providers' events, whichever service applied them.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

// Metrics take every label from the config or from a fixed set, never from what a sender chose.
type Metrics struct {
	applied, held, stale, duplicate *prometheus.CounterVec
	receiptToState                  prometheus.Histogram
}

// New registers the metrics, at zero.
func New(registry prometheus.Registerer, endpoints endpoint.Set) *Metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		applied:   counter("tillwire_events_applied_total", "Events that changed a payment, held ones included.", "endpoint", "type"),
		held:      counter("tillwire_events_held_total", "Applied events whose payment had no registered order yet.", "endpoint"),
		stale:     counter("tillwire_events_stale_total", "New events that added nothing.", "endpoint"),
		duplicate: counter("tillwire_events_duplicate_total", "Events whose id was seen before.", "endpoint"),
		receiptToState: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "tillwire_receipt_to_state_seconds",
			Help:    "Time from an applied event's receipt to the commit of its effect.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800},
		}),
	}
	for name, e := range endpoints {
		for _, counter := range []*prometheus.CounterVec{m.held, m.stale, m.duplicate} {
			counter.WithLabelValues(name)
		}
		for _, eventType := range e.Types {
			m.applied.WithLabelValues(name, eventType)
		}
	}
	return m
}

// Observe counts the entries of a transaction that has just committed.
func (m *Metrics) Observe(entries []event.Entry) {
	committed := time.Now()
	for _, entry := range entries {
		switch {
		case entry.Local && entry.Position != nil: // a copy that comes back says nothing about a provider
		case entry.Outcome == event.Duplicate:
			m.duplicate.WithLabelValues(entry.Endpoint).Inc()
		case entry.Outcome == event.Stale:
			m.stale.WithLabelValues(entry.Endpoint).Inc()
		default:
			m.applied.WithLabelValues(entry.Endpoint, entry.Type).Inc()
			m.receiptToState.Observe(committed.Sub(entry.ReceivedAt).Seconds())
			if entry.Outcome == event.Held {
				m.held.WithLabelValues(entry.Endpoint).Inc()
			}
		}
	}
}

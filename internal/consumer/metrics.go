package consumer

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/decode"
	"github.com/tillwire/tillwire/internal/endpoint"
	"github.com/tillwire/tillwire/internal/event"
	"github.com/tillwire/tillwire/internal/ledger"
	"github.com/tillwire/tillwire/internal/provider"
)

// Every label comes from the config or from a fixed set, never from what a sender chose.
type metrics struct {
	applied, held, stale, duplicate, ignored, quarantined *prometheus.CounterVec
	receiptToState                                        prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, endpoints endpoint.Set) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &metrics{
		applied:     counter("tillwire_events_applied_total", "Events that changed a payment, held ones included.", "endpoint", "type"),
		held:        counter("tillwire_events_held_total", "Applied events whose payment had no registered order yet.", "endpoint"),
		stale:       counter("tillwire_events_stale_total", "New events that added nothing.", "endpoint"),
		duplicate:   counter("tillwire_events_duplicate_total", "Events whose id was seen before.", "endpoint"),
		ignored:     counter("tillwire_events_ignored_total", "Signed events that were not meant to have an effect.", "endpoint", "reason"),
		quarantined: counter("tillwire_records_quarantined_total", "Records that can never be applied.", "reason"),
		receiptToState: factory.NewHistogram(prometheus.HistogramOpts{
			Name:    "tillwire_receipt_to_state_seconds",
			Help:    "Time from an applied event's receipt to the commit of its effect.",
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 1800},
		}),
	}
	m.quarantined.WithLabelValues(decode.BadSeal)
	m.quarantined.WithLabelValues(decode.Unreadable)
	for name, e := range endpoints {
		webhook, ok := e.Adapter.(provider.Webhook)
		if !ok {
			continue
		}
		for _, counter := range []*prometheus.CounterVec{m.held, m.stale, m.duplicate} {
			counter.WithLabelValues(name)
		}
		for _, eventType := range webhook.Types() {
			m.applied.WithLabelValues(name, eventType)
		}
		for reason := range provider.Explanations {
			m.ignored.WithLabelValues(name, string(reason))
		}
	}
	return m
}

func (m *metrics) observe(readings []decode.Reading, result ledger.Result) {
	for _, reading := range readings {
		if reading.Fault != nil {
			m.quarantined.WithLabelValues(reading.Fault.Reason).Inc()
		}
		for _, ignored := range reading.Ignored {
			m.ignored.WithLabelValues(reading.Record.Endpoint, string(ignored.Ignored)).Inc()
		}
	}
	committed := time.Now()
	for _, entry := range result.Entries {
		switch {
		case entry.Local: // its copy always comes back as a duplicate, which says nothing about a provider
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

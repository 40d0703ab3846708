package delivery

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/retry"
)

const monitorInterval = 3 * time.Second

// metrics counts this process's requests. The gauges are of the whole installation, as those of package health.
type metrics struct {
	attempts *prometheus.CounterVec
	duration *prometheus.HistogramVec
	statuses map[string]*atomic.Pointer[Status]
}

func newMetrics(registry prometheus.Registerer, names []string) *metrics {
	factory := promauto.With(registry)
	m := &metrics{
		attempts: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tillwire_delivery_attempts_total", Help: "Requests to destinations.",
		}, []string{"destination", "outcome"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tillwire_delivery_duration_seconds", Help: "Time that a request to a destination took.",
		}, []string{"destination"}),
		statuses: map[string]*atomic.Pointer[Status]{},
	}
	for _, name := range names {
		m.attempts.WithLabelValues(name, "delivered")
		m.attempts.WithLabelValues(name, "failed")
		m.duration.WithLabelValues(name)
		latest := &atomic.Pointer[Status]{}
		latest.Store(&Status{})
		m.statuses[name] = latest
		gauge := func(metric, help string, value func(*Status) float64) {
			factory.NewGaugeFunc(prometheus.GaugeOpts{Name: metric, Help: help, ConstLabels: prometheus.Labels{"destination": name}},
				func() float64 { return value(latest.Load()) })
		}
		gauge("tillwire_undelivered_events", "Events that wait in the database, and records of the status topic that are not yet handled.",
			func(s *Status) float64 { return float64(s.Waiting + s.Backlog) })
		gauge("tillwire_oldest_undelivered_age_seconds", "Age of the oldest event that is not yet delivered.", (*Status).ageSeconds)
		gauge("tillwire_destination_down", "Whether the destination is down or failing.",
			func(s *Status) float64 { return flag(s.State == Down || s.State == Failing) })
		gauge("tillwire_destination_paused", "Whether an operator has paused the destination.",
			func(s *Status) float64 { return flag(s.Paused) })
		gauge("tillwire_delivery_gap", "Whether the status topic has lost events of the destination, and no operator has acknowledged that.",
			func(s *Status) float64 { return flag(s.Gap != "") })
	}
	return m
}

// ageSeconds is computed at each scrape, so it keeps rising while a server is down.
func (s *Status) ageSeconds() float64 {
	if s.Oldest.IsZero() {
		return 0
	}
	return max(time.Since(s.Oldest).Seconds(), 0)
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}

func (m *metrics) observe(destination string, got answer, took time.Duration) {
	outcome := "failed"
	if got.delivered() {
		outcome = "delivered"
	}
	m.attempts.WithLabelValues(destination, outcome).Inc()
	m.duration.WithLabelValues(destination).Observe(took.Seconds())
}

// Monitor refreshes the gauges until ctx ends.
func (s *Service) Monitor(ctx context.Context) {
	retry.Every(ctx, s.Log, "measure the undelivered events", monitorInterval, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		statuses, err := s.Statuses(ctx)
		if err != nil {
			return err
		}
		for _, status := range statuses {
			s.metrics.statuses[status.Name].Store(&status)
		}
		return nil
	})
}

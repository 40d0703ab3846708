package reconcile

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The runner's tasks.
const (
	taskOrders   = "orders"
	taskBackfill = "sweep"
	taskLookups  = "lookups"
)

var tasks = []string{taskOrders, taskBackfill, taskLookups}

type metrics struct {
	runner                                   prometheus.Gauge
	lag                                      *prometheus.GaugeVec
	checks                                   prometheus.Counter
	failures, requests, findings, unreadable *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, interval time.Duration) *metrics {
	const prefix = "tillwire_reconcile_"
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	m := &metrics{
		runner: factory.NewGauge(prometheus.GaugeOpts{Name: prefix + "runner", Help: "1 in the processor that runs the reconciler."}),
		lag: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: prefix + "lag_seconds", Help: "How long a task's oldest work has waited; 0 except in the runner.",
		}, []string{"task"}),
		checks:     counter("checks_total", "Scheduled checks of unpaid orders.").WithLabelValues(),
		failures:   counter("failures_total", "Passes of a task in which something failed.", "task"),
		requests:   counter("requests_total", "Requests to providers' APIs, retries included.", "endpoint", "result"),
		findings:   counter("findings_total", "Events with new facts that the runner found.", "endpoint", "task"),
		unreadable: counter("unreadable_total", "Times that an event or object from a provider's API could not be read, and was skipped.", "endpoint"),
	}
	factory.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "interval_seconds", Help: "The configured time between passes, by which to judge the lag.",
	}).Set(interval.Seconds())
	for _, task := range tasks {
		m.failures.WithLabelValues(task)
	}
	m.resetGauges()
	return m
}

func (m *metrics) addEndpoint(name string) {
	m.unreadable.WithLabelValues(name)
	for _, task := range tasks {
		m.findings.WithLabelValues(name, task)
	}
	for _, result := range []string{"answered", "throttled", "failed"} {
		m.requests.WithLabelValues(name, result)
	}
}

// resetGauges zeroes the gauges that only the runner sets.
func (m *metrics) resetGauges() {
	m.runner.Set(0)
	for _, task := range tasks {
		m.lag.WithLabelValues(task).Set(0)
	}
}

func (m *metrics) observeRequest(endpoint string, status int) {
	result := "failed"
	switch {
	case status == http.StatusTooManyRequests:
		result = "throttled"
	case status == http.StatusNotFound, http.StatusOK <= status && status < http.StatusMultipleChoices:
		result = "answered"
	}
	m.requests.WithLabelValues(endpoint, result).Inc()
}

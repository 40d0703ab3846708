package api

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/pkg/admin"
)

// ImportMetrics counts imported orders.
type ImportMetrics struct{ orders *prometheus.CounterVec }

// NewImportMetrics registers the metrics, at zero.
func NewImportMetrics(registry prometheus.Registerer) ImportMetrics {
	m := ImportMetrics{promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tillwire_imported_orders_total", Help: "Orders that imports have sent, by what came of them. Dry runs are left out.",
	}, []string{"outcome"})}
	for _, outcome := range []string{"created", "updated", "unchanged", "refused"} {
		m.orders.WithLabelValues(outcome)
	}
	return m
}

func (m ImportMetrics) count(results []admin.ImportResult) {
	for _, result := range results {
		m.orders.WithLabelValues(result.Outcome).Inc()
	}
}

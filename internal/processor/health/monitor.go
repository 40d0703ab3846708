// Package health measures the work that is waiting, and counts events and rejected requests. Every processor exports
// the same gauges, for the whole installation.
package health

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	monitorInterval = 3 * time.Second
	probeTimeout    = 5 * time.Second
	// The gauge counts only recent records, so that its alert is about something new.
	quarantineWindow = 24 * time.Hour
)

// A Monitor probes Kafka and PostgreSQL separately, so that an outage of one leaves the gauges of the other current.
type Monitor struct {
	cluster *kafka.Cluster
	store   *store.Store

	kafka, postgresql server

	backlog, outbox, stopped, catchingUp, quarantined, acknowledged, parked, deferred, unattached prometheus.Gauge
	reviews, toCatchUp                                                                            *prometheus.GaugeVec
	oldestUnprocessed, oldestOutbox, oldestReview, oldestUnattached                               *age
}

// A server is Kafka or PostgreSQL.
type server struct {
	measure func(context.Context) error
	up      prometheus.Gauge
}

// An age is the time since a stored instant. It is computed at each scrape, so it keeps rising while probes fail.
type age struct{ since atomic.Pointer[time.Time] }

func (a *age) set(since time.Time) { a.since.Store(&since) }

func (a *age) seconds() float64 {
	since := a.since.Load()
	if since == nil || since.IsZero() {
		return 0
	}
	return max(time.Since(*since).Seconds(), 0)
}

// NewMonitor registers the gauges, at zero.
func NewMonitor(cluster *kafka.Cluster, db *store.Store, registry prometheus.Registerer) *Monitor {
	factory := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	ageGauge := func(name, help string) *age {
		a := &age{}
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, a.seconds)
		return a
	}
	gauges := func(name, help, label string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, []string{label})
	}
	m := &Monitor{
		cluster:           cluster,
		store:             db,
		backlog:           gauge("tillwire_backlog_records", "Records of the raw topic that are not yet applied."),
		oldestUnprocessed: ageGauge("tillwire_oldest_unprocessed_age_seconds", "Age of the oldest record that is not yet applied."),
		stopped:           gauge("tillwire_stopped_partitions", "Partitions that wait for an operator."),
		catchingUp:        gauge("tillwire_catching_up", "Whether the database is being rebuilt from the topic."),
		toCatchUp:         gauges("tillwire_catch_up_remaining", "Records that a catch-up has yet to read, and orders that it has yet to derive.", "kind"),
		quarantined:       gauge("tillwire_quarantined_records", "Records that were quarantined in the last 24 hours, and still are, without the acknowledged ones."),
		acknowledged:      gauge("tillwire_acknowledged_records", "Records in quarantine that an operator has acknowledged."),
		outbox:            gauge("tillwire_outbox_rows", "Messages that are not yet published."),
		deferred:          gauge("tillwire_deferred_records", "Records that wait for a row lock or keep failing, and are being tried again."),
		parked:            gauge("tillwire_parked_messages", "Messages that the broker has refused, and that wait for an operator."),
		oldestOutbox:      ageGauge("tillwire_outbox_age_seconds", "Age of the oldest message that is not yet published."),
		reviews:           gauges("tillwire_open_reviews", "Open reviews.", "reason"),
		oldestReview:      ageGauge("tillwire_oldest_review_age_seconds", "Age of the oldest open review."),
		unattached:        gauge("tillwire_unattached_payments", "Payments that hold money and name no order, without renewals."),
		oldestUnattached:  ageGauge("tillwire_oldest_unattached_age_seconds", "Longest time since an unattached payment changed, of those that changed in the last 7 days."),
	}
	for _, reason := range order.Reasons {
		m.reviews.WithLabelValues(string(reason))
	}
	m.observeCatchUp(store.Progress{})
	up := gauges("tillwire_server_up", "Whether the last request to a server worked.", "server")
	m.kafka = server{m.measureKafka, up.WithLabelValues("kafka")}
	m.postgresql = server{m.measureDatabase, up.WithLabelValues("postgresql")}
	return m
}

// Run refreshes the gauges until ctx ends. Failures before ready is closed are not warnings: the topic and the tables
// may not exist yet, and the start-up steps log their own errors.
func (m *Monitor) Run(ctx context.Context, log *slog.Logger, ready <-chan struct{}) {
	retry.Every(ctx, log, "measure the waiting work", monitorInterval, func(ctx context.Context) error {
		select {
		case <-ready:
			return m.probe(ctx)
		default:
			if err := m.probe(ctx); err != nil {
				log.Debug("cannot measure the waiting work yet", "error", err)
			}
			return nil
		}
	})
}

func (m *Monitor) probe(ctx context.Context) error {
	return errors.Join(m.kafka.probe(ctx), m.postgresql.probe(ctx))
}

func (s server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.measure(ctx)
	setFlag(s.up, err == nil)
	return err
}

// measureKafka uses the group offsets rather than the database offsets, so it works while PostgreSQL is down.
func (m *Monitor) measureKafka(ctx context.Context) error {
	committed, err := m.cluster.Committed(ctx)
	if err != nil {
		return err
	}
	log, err := m.cluster.RawLog(ctx)
	if err != nil {
		return err
	}
	var backlog int64
	waiting := map[int32]int64{}
	for partition, span := range log.Partitions {
		if next := max(committed[partition].Offset, span.Start); next < span.End {
			waiting[partition] = next
			backlog += span.End - next
		}
	}
	m.backlog.Set(float64(backlog))

	oldest, err := m.cluster.OldestTimestamp(ctx, waiting)
	if err != nil {
		return err
	}
	m.oldestUnprocessed.set(oldest)
	return nil
}

func (m *Monitor) measureDatabase(ctx context.Context) error {
	progress, err := m.store.Progress(ctx)
	if err != nil {
		return err
	}
	m.outbox.Set(float64(progress.Outbox.Count))
	m.oldestOutbox.set(progress.Outbox.Oldest)
	m.deferred.Set(float64(progress.Deferred.Count))
	m.acknowledged.Set(float64(progress.Acknowledged))
	m.parked.Set(float64(progress.Parked))
	m.stopped.Set(float64(len(progress.Stopped())))
	m.observeCatchUp(progress)
	for _, reason := range order.Reasons {
		m.reviews.WithLabelValues(string(reason)).Set(float64(progress.Reviews[reason].Count))
	}
	m.oldestReview.set(progress.AllReviews().Oldest)

	quarantined, err := m.store.QuarantinedSince(ctx, time.Now().Add(-quarantineWindow))
	if err != nil {
		return err
	}
	m.quarantined.Set(float64(quarantined))

	unattached, err := m.store.Unattached(ctx)
	if err != nil {
		return err
	}
	m.unattached.Set(float64(unattached.Count))
	m.oldestUnattached.set(unattached.OldestRecent)
	return nil
}

// observeCatchUp reports work that the backlog gauge misses, since the group offsets do not move during a catch-up.
func (m *Monitor) observeCatchUp(progress store.Progress) {
	var records int64
	for _, offset := range progress.Offsets {
		records += max(offset.CatchUpTo-offset.Next, 0)
	}
	setFlag(m.catchingUp, progress.CatchingUp())
	m.toCatchUp.WithLabelValues("records").Set(float64(records))
	m.toCatchUp.WithLabelValues("orders").Set(float64(progress.OrdersToDerive))
}

func setFlag(gauge prometheus.Gauge, on bool) {
	if on {
		gauge.Set(1)
	} else {
		gauge.Set(0)
	}
}

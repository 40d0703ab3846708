// Package monitor exports gauges of the work that waits: in the raw topic, in the outbox and for a person.
// Every processor exports the same values, for the whole installation.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/broker"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval    = 3 * time.Second
	lookTimeout = 5 * time.Second
)

// A Monitor looks at the broker and the database apart, so that an outage of one does not blind it to the other.
type Monitor struct {
	cluster *broker.Cluster
	store   *store.Store

	backlog, outbox, stopped, catchingUp          prometheus.Gauge
	reviews, up                                   *prometheus.GaugeVec
	oldestUnprocessed, oldestOutbox, oldestReview *age
}

// An age is the time since a moment. It is worked out at each scrape, so it keeps rising while nothing
// can be learned.
type age struct{ since atomic.Pointer[time.Time] }

func (a *age) set(since time.Time) { a.since.Store(&since) }

func (a *age) seconds() float64 {
	since := a.since.Load()
	if since == nil || since.IsZero() {
		return 0
	}
	return max(time.Since(*since).Seconds(), 0)
}

// New registers the gauges, at zero.
func New(cluster *broker.Cluster, db *store.Store, registry prometheus.Registerer) *Monitor {
	factory := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	ageGauge := func(name, help string) *age {
		a := &age{}
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, a.seconds)
		return a
	}
	m := &Monitor{
		cluster:           cluster,
		store:             db,
		backlog:           gauge("tillwire_backlog_records", "Records of the raw topic that are not yet applied."),
		oldestUnprocessed: ageGauge("tillwire_oldest_unprocessed_age_seconds", "Age of the oldest record that is not yet applied."),
		stopped:           gauge("tillwire_stopped_partitions", "Partitions that wait for an operator."),
		catchingUp:        gauge("tillwire_catching_up", "Whether the database is being rebuilt from the topic."),
		outbox:            gauge("tillwire_outbox_rows", "Messages that are not yet published."),
		oldestOutbox:      ageGauge("tillwire_outbox_age_seconds", "Age of the oldest message that is not yet published."),
		reviews:           factory.NewGaugeVec(prometheus.GaugeOpts{Name: "tillwire_open_reviews", Help: "Open reviews."}, []string{"reason"}),
		oldestReview:      ageGauge("tillwire_oldest_review_age_seconds", "Age of the oldest open review."),
		up:                factory.NewGaugeVec(prometheus.GaugeOpts{Name: "tillwire_server_up", Help: "Whether the last look at a server worked."}, []string{"server"}),
	}
	for _, reason := range rules.Reasons {
		m.reviews.WithLabelValues(string(reason))
	}
	return m
}

// Run keeps the gauges current until ctx ends.
func (m *Monitor) Run(ctx context.Context, log *slog.Logger) {
	retry.Every(ctx, log, "measure the waiting work", interval, func(ctx context.Context) error {
		return errors.Join(m.look(ctx, "kafka", m.lookAtTopic), m.look(ctx, "postgresql", m.lookAtDatabase))
	})
}

func (m *Monitor) look(ctx context.Context, server string, look func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	err := look(ctx)
	if err != nil {
		m.up.WithLabelValues(server).Set(0)
	} else {
		m.up.WithLabelValues(server).Set(1)
	}
	return err
}

// lookAtTopic goes by the group's offsets and not the database's, so it is right while the database is down.
func (m *Monitor) lookAtTopic(ctx context.Context) error {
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
		if next := max(committed[partition], span.Start); next < span.End {
			waiting[partition] = next
			backlog += span.End - next
		}
	}
	m.backlog.Set(float64(backlog))

	first, err := m.cluster.FirstRecords(ctx, waiting)
	if err != nil {
		return err
	}
	var oldest time.Time
	for _, record := range first {
		oldest = earlier(oldest, record.Timestamp)
	}
	m.oldestUnprocessed.set(oldest)
	return nil
}

func (m *Monitor) lookAtDatabase(ctx context.Context) error {
	progress, err := m.store.Progress(ctx)
	if err != nil {
		return err
	}
	m.outbox.Set(float64(progress.Outbox.Count))
	m.oldestOutbox.set(progress.Outbox.Oldest)
	m.stopped.Set(float64(len(progress.Stopped())))
	if progress.CatchingUp() {
		m.catchingUp.Set(1)
	} else {
		m.catchingUp.Set(0)
	}
	var oldest time.Time
	for _, reason := range rules.Reasons {
		m.reviews.WithLabelValues(string(reason)).Set(float64(progress.Reviews[reason].Count))
		oldest = earlier(oldest, progress.Reviews[reason].Oldest)
	}
	m.oldestReview.set(oldest)
	return nil
}

// earlier returns the earlier of two times, where the zero time is none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

package ingest

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/ingest/connlimit"
)

// Providers send about a dozen, and each proxy adds a few.
const maxHeaders = 100

// Role is the ingest service.
var Role = app.Role{Name: "ingest", MetricsAddr: config.DefaultIngestMetricsAddr, Add: add}

func add(ctx context.Context, s *app.Service) error {
	limits := s.Config.Ingest
	producer, err := s.Cluster.NewWebhookProducer(limits.AckTimeout.Duration)
	if err != nil {
		return err
	}
	// No flush is needed before this: a record that is still buffered then was never acknowledged.
	s.OnClose(producer.Close)
	rejections := NewRecorder(producer, s.Cluster.Rejected, s.Keys, s.Log)
	publisher := NewPublisher(producer, s.Cluster.Raw, s.Keys, limits.AckTimeout.Duration, s.Log)
	var txnStores map[string]*synccall.Service
	if s.Endpoints.HasSync() { // the database is no part of readiness: the other endpoints work without it
		db, err := s.OpenDatabase(ctx)
		if err != nil {
			return err
		}
		txnStores = synccall.Dependencies{Store: db.Store, Engine: db.Engine, Metrics: db.Metrics, Topic: publisher}.Services(s.Endpoints)
		s.BeforeReady(func(ctx context.Context) error {
			_ = db.Guard.Check(ctx) // if the database is down, the guard checks before the first transaction
			return nil
		})
		s.Go(func(ctx context.Context) error {
			if s.WaitReady(ctx) {
				db.Recovery.TrackGroupOffsets(ctx)
			}
			return nil
		})
	}
	handler, err := NewHandler(Options{
		Limits:     limits,
		Endpoints:  s.Endpoints,
		Env:        s.Env,
		Ready:      s.Ready(),
		Refusal:    s.Refusal,
		Publisher:  publisher,
		TxnStores:  txnStores,
		Rejections: rejections,
		Registry:   s.Registry,
		Tracer:     s.Tracer,
		Log:        s.Log,
	})
	if err != nil {
		return err
	}
	listener, err := s.Listen(ctx, config.IngestAddr, config.DefaultIngestAddr)
	if err != nil {
		return err
	}
	server := s.NewServer(handler)
	connlimit.Limit(server, limits.MaxConnections, promauto.With(s.Registry).NewCounter(prometheus.CounterOpts{
		Name: "tillwire_connections_evicted_total", Help: "Connections that were closed to make room for a new one.",
	}).Inc)
	listener = connlimit.LimitHeaders(server, listener, maxHeaders, s.Log)

	s.Go(func(ctx context.Context) error {
		// The drain, in order: readiness fails, the balancer notices, requests finish, their rejections go out.
		defer app.InBackground(ctx, rejections.Run)()
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		context.AfterFunc(ctx, func() { time.AfterFunc(limits.DrainDelay.Duration, stop) })
		return s.RunServer(serving, server, listener)
	})
	return nil
}

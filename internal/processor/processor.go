// Package processor is the second service. This file starts its parts, each of which has a package below this
// one, and serves the admin API and the console.
package processor

import (
	"context"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/admin/api"
	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/admin/console"
	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/processor/feed"
	"github.com/tillwire/tillwire/internal/processor/health"
	"github.com/tillwire/tillwire/internal/processor/outbox"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/internal/processor/retention"
	"github.com/tillwire/tillwire/internal/processor/sums"
	"github.com/tillwire/tillwire/internal/processor/upgrade"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

// Role returns the processor service. The observer, which may be nil, is called for each committed batch.
func Role(observer consumer.Observer) app.Role {
	return app.Role{Name: "processor", MetricsAddr: config.DefaultProcessorMetricsAddr, Add: func(ctx context.Context, s *app.Service) error {
		return add(ctx, s, observer)
	}}
}

func add(ctx context.Context, s *app.Service, observer consumer.Observer) error {
	tokens, err := auth.Load(s.Config, s.Env)
	if err != nil {
		return err
	}
	database, err := s.OpenDatabase(ctx)
	if err != nil {
		return err
	}
	db, eng := database.Store, database.Engine
	reconciler, err := reconcile.New(reconcile.Options{
		Settings: s.Config.Reconcile, Endpoints: s.Endpoints, Env: s.Env,
		Store: db, Engine: eng, Registry: s.Registry, Log: s.Log,
	})
	if err != nil {
		return err
	}
	deliveries, err := delivery.New(delivery.Options{
		Destinations: s.Config.Destinations, Env: s.Env, Cluster: s.Cluster, Keys: s.Keys, Store: db,
		Registry: s.Registry, Tracer: s.Tracer, Log: s.Log,
	})
	if err != nil {
		return err
	}
	listener, err := s.Listen(ctx, config.AdminAddr, config.DefaultAdminAddr)
	if err != nil {
		return err
	}
	s.ReadyWhile("postgresql", db.Ping)
	s.UseTopic(s.Cluster.Status) // ingest faces the internet, so it has no rights on the topic that makes shops ship
	restartGate := &recovery.RestartGate{Watcher: database.Recovery}
	guard := database.Guard
	guard.Processor = true
	s.BeforeReady(guard.Await) // first, so that another installation's database is not even migrated
	s.BeforeReady(func(ctx context.Context) error { return migrate(ctx, db, s.Log) })
	s.BeforeReady(func(ctx context.Context) error {
		return retry.Until(ctx, s.Log, "store the installation's identity", guard.Check)
	})
	s.BeforeReady(func(ctx context.Context) error {
		return retry.Until(ctx, s.Log, "add the destinations", deliveries.AddDestinations)
	})
	s.BeforeReady(func(ctx context.Context) error {
		if !guard.Allows() {
			return nil
		}
		if err := identity.WarnOfSources(ctx, db, s.Endpoints, s.Log); err != nil {
			s.Log.Warn("cannot look for sources that have no endpoint", "error", err)
		}
		// With no backlog, the first request after a restart of everything then need not be refused.
		return retry.Until(ctx, s.Log, "check the database", restartGate.Check)
	})

	actions := ops.Service{
		Store: db, Engine: eng, Cluster: s.Cluster, Endpoints: s.Endpoints, Reconciler: reconciler, Delivery: deliveries, Log: s.Log,
	}
	changes := feed.New(s.Cluster, s.Keys, s.Registry, s.Log)
	api := &api.API{Service: actions, Tokens: tokens, ImportMetrics: api.NewImportMetrics(s.Registry), Feed: changes, Tracer: s.Tracer}
	web := &console.Console{Service: actions, Live: s.Config.Live(), Sessions: auth.NewSessions(tokens, db)}
	counter := health.NewActivityCounter(db, s.Log)
	observe := func(readings []decode.Reading, result engine.Result) {
		counter.Observe(readings, result)
		if observer != nil {
			observer(readings, result)
		}
	}
	events := consumer.New(consumer.Options{
		Cluster:   s.Cluster,
		Store:     db,
		Engine:    eng,
		Recovery:  database.Recovery,
		Decoder:   decode.Decoder{Keys: s.Keys, Endpoints: s.Endpoints},
		BatchSize: s.Config.Processor.BatchSize,
		Workers:   s.Config.Processor.Workers,
		Observer:  observe,
		Metrics:   database.Metrics,
		Registry:  s.Registry,
		Tracer:    s.Tracer,
		Log:       s.Log,
	})
	relay := &outbox.Relay{Cluster: s.Cluster, Store: db, Keys: s.Keys, Tracer: s.Tracer, Log: s.Log}
	collector := &health.RejectionCollector{Cluster: s.Cluster, Store: db, Keys: s.Keys, Log: s.Log}
	pruner := retention.Pruner{Ages: s.Config.Retention, Cluster: s.Cluster, Store: db, Log: s.Log}
	workers := []func(context.Context){
		events.Run, collector.Run, reconciler.Run, pruner.Run, counter.Prune, restartGate.Run, deliveries.Run, deliveries.Monitor,
		func(ctx context.Context) { database.Recovery.Run(ctx, eng) },
		func(ctx context.Context) { upgrade.Run(ctx, db, s.Log) },
		func(ctx context.Context) { sums.Run(ctx, db, s.Log) },
	}
	for _, d := range (synccall.Dependencies{Store: db, Engine: eng, Metrics: database.Metrics}).Services(s.Endpoints) {
		workers = append(workers, func(ctx context.Context) { d.RunExpiry(ctx, s.Log) })
	}
	gauges := health.NewMonitor(s.Cluster, db, s.Registry)

	// The monitor does not wait: the backlog's age matters most when the database is down, also at the start.
	s.Go(func(ctx context.Context) error {
		gauges.Run(ctx, s.Log, s.Ready())
		return nil
	})
	s.Go(func(ctx context.Context) error {
		writers, ctx := errgroup.WithContext(ctx)
		context.AfterFunc(ctx, api.Feed.Close)
		writers.Go(func() error {
			return s.Serve(ctx, listener, console.KeepRefreshing(s.OnceReady(web.Handler(api.Handler()))))
		})
		if s.WaitReady(ctx) {
			defer app.InBackground(ctx, counter.Run)()
			// The relay stops after the writers, to publish what they leave.
			defer app.InBackground(ctx, func(ctx context.Context) { guard.While(ctx, relay.Run) })()
			for _, run := range workers {
				writers.Go(func() error {
					guard.While(ctx, run)
					return nil
				})
			}
		}
		return writers.Wait()
	})
	return nil
}

func migrate(ctx context.Context, db *store.Store, log *slog.Logger) error {
	return retry.Until(ctx, log, "migrate the database", func(ctx context.Context) error {
		applied, err := db.Migrate(ctx)
		if store.IsMisconfigured(err) {
			return retry.Permanent(err)
		}
		if applied > 0 {
			log.Info("migrated the database", "migrations", applied)
		}
		return err
	})
}

package app

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/admin/api"
	"github.com/tillwire/tillwire/internal/admin/auth"
	"github.com/tillwire/tillwire/internal/admin/console"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/processor/health"
	"github.com/tillwire/tillwire/internal/processor/outbox"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/internal/processor/retention"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

func (s *Service) addProcessor(ctx context.Context) error {
	tokens, err := auth.Load(s.Config, s.Env)
	if err != nil {
		return err
	}
	office, err := s.openOffice(ctx)
	if err != nil {
		return err
	}
	db, books := office.Store, office.Ledger
	reconciler, err := reconcile.New(reconcile.Options{
		Settings: s.Config.Reconcile, Endpoints: s.endpoints, Env: s.Env,
		Store: db, Ledger: books, Registry: s.registry, Log: s.Log,
	})
	if err != nil {
		return err
	}
	listener, err := s.listen(ctx, config.AdminAddr, config.DefaultAdminAddr)
	if err != nil {
		return err
	}
	s.checks["postgresql"] = db.Ping
	probation := &recovery.Probation{Watch: s.watch()}
	s.prepare = append(s.prepare,
		func(ctx context.Context) error { return s.migrate(ctx, db) },
		// With no backlog, the first request after a restart of everything then need not be refused.
		func(ctx context.Context) error {
			return retry.Until(ctx, s.Log, "check the database", probation.Review)
		})

	api := &api.API{Tokens: tokens, Store: db, Ledger: books, Cluster: s.cluster, Endpoints: s.endpoints, Reconciler: reconciler, Log: s.Log}
	web := &console.Console{
		Live: s.Config.Live(), Sessions: auth.Sessions{Tokens: tokens, Store: db},
		Store: db, Ledger: books, Cluster: s.cluster, Endpoints: s.endpoints, Reconciler: reconciler, Log: s.Log,
	}
	counter := health.NewActivityCounter(db, s.Log)
	observe := func(readings []decode.Reading, result engine.Result) {
		counter.Observe(readings, result)
		if s.Observer != nil {
			s.Observer(readings, result)
		}
	}
	events := consumer.New(consumer.Options{
		Cluster:   s.cluster,
		Store:     db,
		Ledger:    books,
		Watch:     s.watch(),
		Decoder:   decode.Decoder{Keys: s.keys, Endpoints: s.endpoints},
		BatchSize: s.Config.Processor.BatchSize,
		Workers:   s.Config.Processor.Workers,
		Observer:  observe,
		Metrics:   office.Metrics,
		Registry:  s.registry,
		Log:       s.Log,
	})
	relay := &outbox.Relay{Cluster: s.cluster, Store: db, Keys: s.keys, Log: s.Log}
	collector := &health.RejectionCollector{Cluster: s.cluster, Store: db, Keys: s.keys, Log: s.Log}
	pruner := retention.Pruner{Ages: s.Config.Retention, Cluster: s.cluster, Store: db, Log: s.Log}
	workers := []func(context.Context){
		events.Run, collector.Run, reconciler.Run, pruner.Run, counter.Prune, probation.Run,
		func(ctx context.Context) { s.watch().Run(ctx, books) },
	}
	for _, d := range office.Desks(s.endpoints) {
		workers = append(workers, func(ctx context.Context) { d.Sweep(ctx, s.Log) })
	}
	gauges := health.NewMonitor(s.cluster, db, s.registry)

	// The monitor does not wait: the backlog's age matters most when the database is down, also at the start.
	s.parts = append(s.parts, func(ctx context.Context) error {
		gauges.Run(ctx, s.Log, s.ready)
		return nil
	}, func(ctx context.Context) error {
		writers, ctx := errgroup.WithContext(ctx)
		writers.Go(func() error { return s.serve(ctx, listener, s.onceReady(web.Handler(api.Handler()))) })
		if s.whenReady(ctx) {
			defer inBackground(ctx, counter.Run)()
			defer inBackground(ctx, relay.Run)() // stops after the writers, to publish what they leave
			for _, run := range workers {
				writers.Go(func() error {
					run(ctx)
					return nil
				})
			}
		}
		return writers.Wait()
	})
	return nil
}

func (s *Service) migrate(ctx context.Context, db *store.Store) error {
	return retry.Until(ctx, s.Log, "migrate the database", func(ctx context.Context) error {
		applied, err := db.Migrate(ctx)
		if store.IsMisconfigured(err) {
			return retry.Permanent(err)
		}
		if applied > 0 {
			s.Log.Info("migrated the database", "migrations", applied)
		}
		return err
	})
}

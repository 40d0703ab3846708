package app

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

// A Database is the store, with the engine and the other parts that changing an order needs.
type Database struct {
	Store    *store.Store
	Engine   *engine.Engine
	Metrics  *metrics.Metrics
	Recovery recovery.Watcher
	Guard    *identity.Guard
}

// OpenDatabase opens the database once for all roles. It does not wait for it.
func (s *Service) OpenDatabase(ctx context.Context) (*Database, error) {
	if s.database != nil {
		return s.database, nil
	}
	db, err := store.Open(ctx, s.Env)
	if err != nil {
		return nil, err
	}
	s.OnClose(db.Close)
	s.Registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "tillwire_movements_total", Help: "Rows appended to the money record, reversals and opening ones included."},
		func() float64 { return float64(db.MovementsAppended()) }))
	s.database = &Database{
		Store:    db,
		Engine:   engine.New(db, s.Config.Policy()),
		Metrics:  metrics.New(s.Registry, s.Endpoints),
		Recovery: recovery.Watcher{Cluster: s.Cluster, Store: db, Keys: s.Keys, ConfigID: s.Config.ReadingID(Version()), Log: s.Log},
		Guard:    identity.NewGuard(identity.Installation{Cluster: s.Cluster, Store: db, SealKeyIDs: s.Keys.IDs()}, s.Registry, s.Log),
	}
	s.Go(func(ctx context.Context) error {
		if s.WaitReady(ctx) {
			s.database.Guard.Run(ctx)
		}
		return nil
	})
	s.BeforeReady(func(ctx context.Context) error {
		return retry.Until(ctx, s.Log, "read the group's offsets", s.database.Recovery.ReadGroupOffsets)
	})
	return s.database, nil
}

// Refusal returns why the service refuses to work, if its database and Kafka are not of one installation.
func (s *Service) Refusal() error {
	if s.database == nil {
		return nil
	}
	return s.database.Guard.Refusal()
}

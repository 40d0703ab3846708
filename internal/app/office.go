package app

import (
	"context"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

// openOffice prepares all that it takes to change an order, once for the process.
func (s *Service) openOffice(ctx context.Context) (synccall.Office, error) {
	if s.office.Store == nil {
		db, err := store.Open(ctx, s.Env)
		if err != nil {
			return synccall.Office{}, err
		}
		s.closers = append(s.closers, db.Close)
		s.office = synccall.Office{
			Store:   db,
			Ledger:  engine.New(db, s.Config.Policy()),
			Metrics: metrics.New(s.registry, s.endpoints),
		}
		s.prepare = append(s.prepare, func(ctx context.Context) error {
			return retry.Until(ctx, s.Log, "read the group's offsets", s.watch().Mark)
		})
	}
	return s.office, nil
}

func (s *Service) watch() recovery.Watch {
	return recovery.Watch{Cluster: s.cluster, Store: s.office.Store, Log: s.Log}
}

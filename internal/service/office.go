package service

import (
	"context"

	"github.com/tillwire/tillwire/internal/catchup"
	"github.com/tillwire/tillwire/internal/desk"
	"github.com/tillwire/tillwire/internal/eventmetrics"
	"github.com/tillwire/tillwire/internal/ledger"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

// openOffice prepares all that it takes to change an order, once for the process.
func (s *Service) openOffice(ctx context.Context) (desk.Office, error) {
	if s.office.Store == nil {
		db, err := store.Open(ctx, s.Env)
		if err != nil {
			return desk.Office{}, err
		}
		s.closers = append(s.closers, db.Close)
		s.office = desk.Office{
			Store:   db,
			Ledger:  ledger.New(db, s.Config.Policy()),
			Metrics: eventmetrics.New(s.registry, s.endpoints),
		}
		s.prepare = append(s.prepare, func(ctx context.Context) error {
			return retry.Until(ctx, s.Log, "read the group's offsets", s.watch().Mark)
		})
	}
	return s.office, nil
}

func (s *Service) watch() catchup.Watch {
	return catchup.Watch{Cluster: s.cluster, Store: s.office.Store, Log: s.Log}
}

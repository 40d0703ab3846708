package service

import (
	"context"

	"github.com/tillwire/tillwire/internal/desk"
	"github.com/tillwire/tillwire/internal/eventmetrics"
	"github.com/tillwire/tillwire/internal/ledger"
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
	}
	return s.office, nil
}

package store

import (
	"context"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
)

// SweptUntil returns how far an endpoint's list of events has been read. A new one starts at a time.
func (s *Store) SweptUntil(ctx context.Context, endpoint string, start time.Time) (until time.Time, err error) {
	err = s.pool.QueryRow(ctx, `
		INSERT INTO sweeps (endpoint, swept_until) VALUES ($1, $2)
		ON CONFLICT (endpoint) DO UPDATE SET swept_until = sweeps.swept_until RETURNING swept_until`, endpoint, start).Scan(&until)
	if err != nil {
		return until, fmt.Errorf("read the sweep's cursor: %w", err)
	}
	return until, nil
}

// AdvanceSweep moves an endpoint's cursor forward, and never back.
func (s *Store) AdvanceSweep(ctx context.Context, endpoint string, until time.Time) error {
	if _, err := s.pool.Exec(ctx, `UPDATE sweeps SET swept_until = $2 WHERE endpoint = $1 AND swept_until < $2`, endpoint, until); err != nil {
		return fmt.Errorf("move the sweep's cursor: %w", err)
	}
	return nil
}

// Unseen returns those of the events that have no dedup record.
func (s *Store) Unseen(ctx context.Context, events []event.Event) ([]event.Event, error) {
	if len(events) == 0 {
		return nil, nil
	}
	var seen map[event.Key]bool
	err := s.Transact(ctx, func(tx *Tx) (err error) {
		seen, err = tx.Seen(ctx, column(events, func(e event.Event) event.Key { return e.Key }))
		return err
	})
	unseen, _ := split(events, func(e event.Event) bool { return !seen[e.Key] })
	return unseen, err
}

package store

import (
	"context"
	"fmt"
	"time"
)

// BackfilledUntil returns how far an endpoint's event list has been read. A new cursor begins at start. The cursors
// are in the table "sweeps".
func (s *Store) BackfilledUntil(ctx context.Context, endpoint string, start time.Time) (until time.Time, err error) {
	err = s.pool.QueryRow(ctx, `
		INSERT INTO sweeps (endpoint, swept_until) VALUES ($1, $2)
		ON CONFLICT (endpoint) DO UPDATE SET swept_until = sweeps.swept_until RETURNING swept_until`, endpoint, start).Scan(&until)
	if err != nil {
		return until, fmt.Errorf("read the backfill's cursor: %w", err)
	}
	return until, nil
}

// AdvanceBackfill moves an endpoint's cursor forward, and never back.
func (s *Store) AdvanceBackfill(ctx context.Context, endpoint string, until time.Time) error {
	if _, err := s.pool.Exec(ctx, `UPDATE sweeps SET swept_until = $2 WHERE endpoint = $1 AND swept_until < $2`, endpoint, until); err != nil {
		return fmt.Errorf("move the backfill's cursor: %w", err)
	}
	return nil
}

package store

import (
	"context"
	"fmt"
	"time"
)

// HoldLease takes a lease that is free or expired, or renews the holder's own, and reports whether the holder now has
// it. It uses only the database's clock, so clock skew between processes does not matter.
func (s *Store) HoldLease(ctx context.Context, name, holder string, term time.Duration) (bool, error) {
	written, err := s.pool.Exec(ctx, `
		INSERT INTO leases AS l (name, holder, expires_at) VALUES ($1, $2, now() + make_interval(secs => $3))
		ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
		WHERE l.holder = excluded.holder OR l.expires_at < now()`, name, holder, term.Seconds())
	if err != nil {
		return false, fmt.Errorf("hold lease %s: %w", name, err)
	}
	return written.RowsAffected() == 1, nil
}

// ReleaseLease frees a lease, if the holder has it.
func (s *Store) ReleaseLease(ctx context.Context, name, holder string) error {
	if _, err := s.pool.Exec(ctx, `DELETE FROM leases WHERE (name, holder) = ($1, $2)`, name, holder); err != nil {
		return fmt.Errorf("release lease %s: %w", name, err)
	}
	return nil
}

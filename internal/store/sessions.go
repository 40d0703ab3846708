package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// OpenSession stores a console session, and deletes the expired ones.
func (s *Store) OpenSession(ctx context.Context, id []byte, ttl time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		WITH expired AS (DELETE FROM sessions WHERE expires_at < now())
		INSERT INTO sessions (id, expires_at) VALUES ($1, now() + $2::interval)`, id, ttl)
	if err != nil {
		return fmt.Errorf("open session: %w", err)
	}
	return nil
}

// FindSession returns the index of the id that has an unexpired session.
func (s *Store) FindSession(ctx context.Context, ids [][]byte) (at int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT array_position($1::bytea[], id) - 1 FROM sessions WHERE id = ANY($1) AND expires_at > now()`, ids).Scan(&at)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, ErrNotFound
	} else if err != nil {
		return 0, fmt.Errorf("find session: %w", err)
	}
	return at, nil
}

// CloseSessions ends the sessions that have one of the ids.
func (s *Store) CloseSessions(ctx context.Context, ids [][]byte) error {
	if _, err := s.pool.Exec(ctx, `DELETE FROM sessions WHERE id = ANY($1::bytea[])`, ids); err != nil {
		return fmt.Errorf("close session: %w", err)
	}
	return nil
}

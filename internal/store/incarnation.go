package store

import (
	"context"
	"fmt"
)

// An Incarnation is one life of the database. A restart, a failover and any kind of restore begin another.
type Incarnation struct {
	ID string
	// Vouched says that it has read all that earlier ones could have put on the topic.
	Vouched bool
}

// Incarnation returns the present one.
func (s *Store) Incarnation(ctx context.Context) (i Incarnation, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT incarnation(), `+isVouched).Scan(&i.ID, &i.Vouched); err != nil {
		return i, fmt.Errorf("ask whether the database has restarted: %w", err)
	}
	return i, nil
}

const isVouched = `EXISTS (SELECT FROM vouched WHERE incarnation = incarnation())`

// Vouch lets an incarnation decide again, unless it has already ended.
func (s *Store) Vouch(ctx context.Context, id string) error {
	if _, err := s.pool.Exec(ctx, `UPDATE vouched SET incarnation = $1 WHERE incarnation() = $1`, id); err != nil {
		return fmt.Errorf("vouch for the database: %w", err)
	}
	return nil
}

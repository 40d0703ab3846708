package store

import (
	"context"
	"fmt"
)

// A DBEpoch is the time between two starts of the database. A restart, a failover and any kind of restore begin
// a new one. The SQL function incarnation() returns its id, and the table "vouched" holds the last one for
// which the restart gate was opened.
type DBEpoch struct {
	ID string
	// GateOpen says that the database has read all that earlier epochs could have put on the topic.
	GateOpen bool
}

const gateIsOpen = `EXISTS (SELECT FROM vouched WHERE incarnation = incarnation())`

// Epoch returns the present epoch.
func (s *Store) Epoch(ctx context.Context) (epoch DBEpoch, err error) {
	if err := s.pool.QueryRow(ctx, `SELECT incarnation(), `+gateIsOpen).Scan(&epoch.ID, &epoch.GateOpen); err != nil {
		return epoch, fmt.Errorf("check whether the database has restarted: %w", err)
	}
	return epoch, nil
}

// OpenRestartGate allows local events again. It does nothing if PostgreSQL has restarted since the epoch was read.
func (s *Store) OpenRestartGate(ctx context.Context, epochID string) error {
	if _, err := s.pool.Exec(ctx, `UPDATE vouched SET incarnation = $1 WHERE incarnation() = $1`, epochID); err != nil {
		return fmt.Errorf("mark the database as recovered: %w", err)
	}
	return nil
}

package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

// patience is how long anything may take to recover by itself.
const patience = 3 * time.Minute

// Await waits for a check to pass, and otherwise returns its last complaint.
func Await(ctx context.Context, check func() error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, check() },
		backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(patience))
	return err
}

// Drain waits until all that the raw topic holds is applied, and all that this caused is published.
func (s *Site) Drain(ctx context.Context) error {
	api := s.AdminClients()[0]
	for range 2 { // what the outbox has just published may be a new backlog
		err := Await(ctx, func() error {
			status, err := api.Status(ctx)
			if err == nil && (status.Backlog > 0 || status.Outbox > 0 || status.CatchingUp || len(status.Stopped) > 0) {
				return fmt.Errorf("the status is %+v", status)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("drain: %w", err)
		}
	}
	return nil
}

// Applied returns how many records of the raw topic the database has moved past.
func (s *Site) Applied(ctx context.Context) (records int64, err error) {
	conn, err := pgx.Connect(ctx, s.Postgres.URL(database))
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT coalesce(sum(next_offset), 0) FROM offsets`).Scan(&records)
	return records, err
}

// Troubles returns what would have needed a person, had the next fault not happened to mend it: a service
// that panicked or ended by itself, or a partition that was stopped.
func (s *Site) Troubles() (err error) {
	for _, service := range s.Services() {
		if !service.Running() {
			err = errors.Join(err, fmt.Errorf("%s has ended", service.Name))
		}
		log, readErr := os.ReadFile(service.LogPath())
		err = errors.Join(err, readErr)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, `"partition stopped"`) || strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error") {
				err = errors.Join(err, fmt.Errorf("%s logged %s", service.Name, strings.TrimSpace(line)))
				break
			}
		}
	}
	return err
}

package site

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Applied returns how many records of the raw topic the database has moved past.
func (s *Site) Applied(ctx context.Context) (records int64, err error) {
	conn, err := pgx.Connect(ctx, s.Database)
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
	for _, service := range s.Services {
		if !service.Running() {
			err = errors.Join(err, fmt.Errorf("%s has ended", service.Name))
		}
		log, readErr := os.ReadFile(service.LogPath)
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

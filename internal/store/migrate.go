package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/tillwire/tillwire/migrations"
)

// Migrate brings the schema up to date, and returns how many migrations that took. Processes that start
// together take turns.
func (s *Store) Migrate(ctx context.Context) (applied int, err error) {
	db := stdlib.OpenDB(*s.pool.Config().ConnConfig)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("migrations"))
	if err != nil {
		return 0, fmt.Errorf("read migrations: %w", err)
	}
	err = s.inTurn(ctx, func() error {
		results, err := provider.Up(ctx)
		applied = len(results)
		return err
	})
	if err != nil {
		return applied, fmt.Errorf("migrate: %w", err)
	}
	return applied, nil
}

// inTurn runs work while one connection holds the migration lock. Those who wait for it hold no transaction:
// behind PgBouncer they could take every connection, and leave none for the work.
func (s *Store) inTurn(ctx context.Context, work func() error) error {
	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()
	for {
		var mine bool
		err := pgx.BeginFunc(ctx, s.pool, func(turn pgx.Tx) error {
			if err := turn.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, migrationLock).Scan(&mine); err != nil || !mine {
				return err
			}
			return work()
		})
		if mine || err != nil {
			return err
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

package store

import (
	"context"
	"fmt"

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
	err = pgx.BeginFunc(ctx, s.pool, func(turn pgx.Tx) error {
		if _, err := turn.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
			return err
		}
		results, err := provider.Up(ctx)
		applied = len(results)
		return err
	})
	if err != nil {
		return applied, fmt.Errorf("migrate: %w", err)
	}
	return applied, nil
}

package store

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/tillwire/tillwire/migrations"
)

// A Server holds the PostgreSQL settings and privileges that matter to Tillwire, for the connected user.
type Server struct {
	Major    int
	Encoding string
	ReadOnly bool
	// DurabilityOff lists which of fsync and synchronous_commit are off. A crash can then lose commits.
	DurabilityOff []string
	// MayCreate says that the user can make tables, as migrations do.
	MayCreate bool
	// DeniedTables lists the tables in the user's schema that it cannot both read and write.
	DeniedTables []string
}

// Inspect reads the server's settings.
func (s *Store) Inspect(ctx context.Context) (server Server, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
			current_setting('transaction_read_only')::bool,
			ARRAY(SELECT name FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') AND setting = 'off' ORDER BY name),
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
			ARRAY(SELECT c.relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
				WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p') AND c.relname <> 'migrations'
				AND EXISTS (SELECT FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) p WHERE NOT has_table_privilege(c.oid, p))
				ORDER BY 1)`,
	).Scan(&server.Major, &server.Encoding, &server.ReadOnly, &server.DurabilityOff, &server.MayCreate, &server.DeniedTables)
	return server, err
}

// A Schema compares the database's migrations with this program's.
type Schema struct {
	Applied int
	Pending []string // by file name
	Unknown []int64  // applied by a newer version
}

// Schema reads which migrations are applied. It does not use goose, which would create its table.
func (s *Store) Schema(ctx context.Context) (Schema, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT version_id FROM migrations WHERE is_applied AND version_id > 0 ORDER BY 1`)
	applied, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil && !hasCode(err, "42P01") { // no such table
		return Schema{}, fmt.Errorf("read the table migrations: %w", err)
	}
	files, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return Schema{}, err
	}
	schema := Schema{Applied: len(applied), Unknown: applied}
	for _, file := range files {
		version, err := goose.NumericComponent(file)
		if err != nil {
			return Schema{}, err
		}
		if at := slices.Index(schema.Unknown, version); at >= 0 {
			schema.Unknown = slices.Delete(schema.Unknown, at, at+1)
		} else {
			schema.Pending = append(schema.Pending, file)
		}
	}
	return schema, nil
}

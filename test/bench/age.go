package main

import (
	"context"
	"fmt"
	"log"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// agedVsFresh drains on two databases by turns. One holds about as much as 10 runs store, and the other as 100.
func (u *suite) agedVsFresh(ctx context.Context) error {
	return u.onSite(ctx, false, func(fresh *site) error {
		return u.onSite(ctx, false, func(aged *site) (err error) {
			r := u.report
			if r.FreshEvents, err = u.fill(ctx, fresh, 10); err != nil {
				return err
			}
			if r.AgedEvents, err = u.fill(ctx, aged, 100); err != nil {
				return err
			}
			drains := map[*site][]run{}
			for range u.rounds {
				for _, s := range []*site{fresh, aged} {
					measured, err := s.drain(ctx, u.newLoad(u.deliveries, false))
					if err != nil {
						return err
					}
					log.Print(measured.describe(map[*site]string{fresh: "fresh", aged: "aged"}[s]))
					drains[s] = append(drains[s], measured)
				}
			}
			r.Aged = medianOf(drains[aged], drains[fresh])
			return nil
		})
	})
}

// fill stores so many times what one run does, and returns the number of events.
func (u *suite) fill(ctx context.Context, s *site, times int) (int, error) {
	if _, err := s.drain(ctx, u.newLoad(u.deliveries, false)); err != nil {
		return 0, err
	}
	if err := s.age(ctx, times); err != nil {
		return 0, err
	}
	return s.storedEvents(ctx)
}

// idColumns are what must differ between the copies of a row.
var idColumns = map[string][]string{
	"events":    {"event_id", "subject"},
	"payments":  {"payment_id", "order_id", "joined_to"},
	"orders":    {"id"},
	"history":   {"order_id"},
	"movements": {"payment_id", "order_id"},
}

// age makes the tables that grow with traffic so many times as large, by copying their rows under other
// ids. Sending as many events would take half an hour. The indexes are built again 70% full, as
// random inserts leave them.
func (s *site) age(ctx context.Context, times int) error {
	tables, ctx := errgroup.WithContext(ctx)
	for table := range idColumns {
		tables.Go(func() error { return s.ageTable(ctx, table, times) })
	}
	return tables.Wait()
}

func (s *site) ageTable(ctx context.Context, table string, times int) error {
	conn, err := pgx.Connect(ctx, s.Database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `
		SET maintenance_work_mem = '1GB';
		CREATE OR REPLACE FUNCTION pg_temp.twin(id text, n integer) RETURNS text LANGUAGE sql IMMUTABLE
		RETURN CASE WHEN id LIKE 'R%' THEN 'Q' || n || substr(id, 3)
			ELSE left(id, strpos(id, '_')) || translate(encode(substr(sha256((id || n)::bytea), 1, 18), 'base64'), '+/', 'Az') END`); err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, `
		WITH indexes AS (
			SELECT indexrelid::regclass AS name, pg_get_indexdef(indexrelid) AS definition, indisprimary AS is_primary
			FROM pg_index WHERE indrelid = $1::text::regclass AND pg_get_indexdef(indexrelid) LIKE '% USING btree %')
		SELECT statement FROM (
			SELECT 1, CASE WHEN is_primary THEN format('ALTER TABLE %s DROP CONSTRAINT %s', $1, name) ELSE format('DROP INDEX %s', name) END FROM indexes
			UNION ALL
			SELECT 2, format('INSERT INTO %1$s OVERRIDING USER VALUE SELECT %2$s FROM generate_series(2, %3$s) n, %1$s', $1, string_agg(
				format(CASE WHEN attname = ANY($2) THEN 'pg_temp.twin(%I, n)' ELSE '%I' END, attname), ', ' ORDER BY attnum), $3::integer)
			FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
			UNION ALL
			SELECT 3, regexp_replace(definition, '( WHERE .*)?$', ' WITH (fillfactor = 70)\1') || format('; ALTER INDEX %s RESET (fillfactor)', name) FROM indexes
			UNION ALL
			SELECT 4, format('ALTER TABLE %s ADD PRIMARY KEY USING INDEX %s', $1, name) FROM indexes WHERE is_primary
			UNION ALL
			SELECT 5, format('VACUUM ANALYZE %s', $1)
		) AS plan(step, statement) ORDER BY step`, table, idColumns[table], times)
	statements, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("plan to age %s: %w", table, err)
	}
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// storedEvents counts the providers' events alone: each order has its registration besides.
func (s *site) storedEvents(ctx context.Context) (count int, err error) {
	err = s.db.QueryRow(ctx, `SELECT count(*) FROM events WHERE source = 'stripe'`).Scan(&count)
	return count, err
}

package main

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

// agedVsFresh drains a long backlog, and usual ones on what that leaves. Then it ages the database to ten
// times that backlog and drains again.
func (u *suite) agedVsFresh(ctx context.Context) error {
	return u.onSite(ctx, false, func(s *site) (err error) {
		r, long := u.report, u.newLoad(10*u.deliveries, false)
		if r.LongBacklog, err = s.drain(ctx, long, ""); err != nil {
			return err
		}
		log.Print(r.LongBacklog.describe("long backlog"))
		if r.BytesEach, err = s.bytesEach(ctx, long); err != nil {
			return err
		}
		var fresh, aged []run
		if r.FreshEvents, fresh, err = u.drainsAtAge(ctx, s, 1); err != nil {
			return err
		}
		times := math.Ceil(10 * 10 / float64(10+len(fresh))) // each of those drains stored a tenth more
		if r.AgedEvents, aged, err = u.drainsAtAge(ctx, s, int(times)); err != nil {
			return err
		}
		r.Aged = medianOf(aged, fresh)
		return nil
	})
}

// drainsAtAge returns how many events were stored before the first of its drains.
func (u *suite) drainsAtAge(ctx context.Context, s *site, times int) (stored int, drains []run, err error) {
	if err := s.age(ctx, times); err != nil {
		return 0, nil, err
	}
	if stored, err = s.storedEvents(ctx); err != nil {
		return 0, nil, err
	}
	for range u.rounds {
		r, err := s.drain(ctx, u.newLoad(u.deliveries, false), "")
		if err != nil {
			return 0, nil, err
		}
		log.Print(r.describe(fmt.Sprint(stored, " stored")))
		drains = append(drains, r)
	}
	return stored, drains, nil
}

// idColumns are what must differ between the copies of a row.
var idColumns = map[string][]string{
	"events":   {"event_id", "subject"},
	"payments": {"payment_id", "order_id", "joined_to"},
	"orders":   {"id"},
	"history":  {"order_id"},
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
			SELECT 2, format('INSERT INTO %1$s SELECT %2$s FROM generate_series(2, %3$s) n, %1$s', $1, string_agg(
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

package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// RefusalHorizon is how far back the start of a [Refusal] is looked for.
const RefusalHorizon = 7 * 24 * time.Hour

// refusalGap is the time without a rejection that ends a run. Providers soon wait an hour between two tries.
const refusalGap = 90 * time.Minute

// Faults holds what [Progress] leaves out, and a person needs: where each fault is, and since when.
type Faults struct {
	StoppedAt map[int32]time.Time // by partition; a stop that an earlier version stored has no time
	Refusals  []Refusal
	Deferred  []Holdup
	Lookups   []Holdup
}

// A Refusal is a run of rejected requests, of one reason at one endpoint or mistyped path.
type Refusal struct {
	Endpoint, Reason, Path string
	Address                string // of the latest
	Count                  int64
	Since, LastAt          time.Time
}

// A Holdup is the work of one endpoint that waits for one reason.
type Holdup struct {
	Queue
	Endpoint, Reason, Detail string
}

// Faults reads the runs of rejections that have gone on after a time, and the lookups that were asked for before it. It
// leaves out requests that have neither an endpoint nor a likely path, since scanners send those all day.
func (s *Store) Faults(ctx context.Context, recent time.Time) (Faults, error) {
	const mostRefusals = 20
	faults := Faults{StoppedAt: map[int32]time.Time{}}
	holdup := func(row pgx.Row) (h Holdup, err error) {
		err = row.Scan(&h.Endpoint, &h.Reason, &h.Detail, &h.Count, &h.Oldest)
		return h, err
	}
	err := s.snapshot(ctx, "read faults", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT partition, stopped_at FROM offsets WHERE stopped_offset = next_offset
			UNION ALL SELECT $1, stopped_at FROM status_topic WHERE stopped_at IS NOT NULL`, CatchUpPartition,
		), func(row pgx.Row) error {
			var partition int32
			var at time.Time
			err := row.Scan(&partition, &at)
			faults.StoppedAt[partition] = at
			return err
		})
		// Rows are added up by the quarter of an hour before they are sorted, since there may be one for each minute and process.
		eachRow(batch.Queue(`
			WITH ongoing AS MATERIALIZED (
				SELECT DISTINCT ON (endpoint, reason, detail) endpoint, reason, detail, address FROM rejections
				WHERE last_at >= $1 AND partition IS NULL AND (endpoint <> '' OR detail <> '') ORDER BY endpoint, reason, detail, last_at DESC),
			quarters AS (
				SELECT endpoint, reason, detail, sum(count) AS count, min(first_at) AS first_at, max(last_at) AS last_at FROM rejections
				WHERE last_at >= $2 AND partition IS NULL AND EXISTS (SELECT FROM ongoing)
				GROUP BY endpoint, reason, detail, date_bin('15 minutes', last_at, 'epoch')),
			runs AS (
				SELECT *, first_at - lead(last_at) OVER cause AS gap, sum(count) OVER cause AS total, first_value(last_at) OVER cause AS latest
				FROM quarters JOIN ongoing USING (endpoint, reason, detail) WINDOW cause AS (PARTITION BY endpoint, reason, detail ORDER BY last_at DESC))
			SELECT * FROM (
				SELECT DISTINCT ON (endpoint, reason, detail) endpoint, reason, detail, address, total::bigint, first_at, latest FROM runs
				WHERE gap IS NULL OR gap > $3 ORDER BY endpoint, reason, detail, last_at DESC) run
			ORDER BY endpoint = '', total DESC, endpoint, reason, detail LIMIT $4`, recent, recent.Add(-RefusalHorizon), refusalGap, mostRefusals,
		), appendTo(&faults.Refusals, func(row pgx.Row) (r Refusal, err error) {
			err = row.Scan(&r.Endpoint, &r.Reason, &r.Path, &r.Address, &r.Count, &r.Since, &r.LastAt)
			return r, err
		}))
		eachRow(batch.Queue(`SELECT endpoint, reason, min(detail), count(*), min(deferred_at) FROM deferred GROUP BY 1, 2 ORDER BY 1, 2`),
			appendTo(&faults.Deferred, holdup))
		eachRow(batch.Queue(`
			SELECT endpoint, CASE WHEN max(failures) > 0 THEN $2 ELSE '' END, '', count(*), min(asked_at) FROM lookups
			WHERE asked_at < $1 GROUP BY 1 ORDER BY 1`, recent, Failing,
		), appendTo(&faults.Lookups, holdup))
	})
	return faults, err
}

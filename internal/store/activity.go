package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ActivityCounts are the per-minute counts of events.
var ActivityCounts = Prunable{"activity", "minute"}

// Counts are numbers of events by outcome. Accepted includes Duplicate, Stale and Ignored.
type Counts struct{ Accepted, Duplicate, Stale, Ignored, Rejected int64 }

// Add adds other counts.
func (c *Counts) Add(other Counts) {
	c.Accepted += other.Accepted
	c.Duplicate += other.Duplicate
	c.Stale += other.Stale
	c.Ignored += other.Ignored
	c.Rejected += other.Rejected
}

// An Activity is one endpoint's counts for one time bucket.
type Activity struct {
	Counts
	Endpoint string
	// At is, when writing, the receipt time of the latest event. When reading, it is the start of the bucket.
	At time.Time
}

// AddActivity adds each row to the minute of its At. No two rows may have the same endpoint and minute. Rejected is
// not stored, since the table rejections has it.
func (s *Store) AddActivity(ctx context.Context, rows []Activity) error {
	endpoints := column(rows, func(a Activity) string { return a.Endpoint })
	times := column(rows, func(a Activity) time.Time { return a.At })
	// One implicit transaction. The rows are sorted, so that two processors cannot deadlock.
	batch := &pgx.Batch{}
	batch.Queue(`
		INSERT INTO activity AS a (minute, endpoint, accepted, duplicate, stale, ignored)
		SELECT date_bin('1 minute', at, 'epoch'), endpoint, accepted, duplicate, stale, ignored
		FROM unnest($1::timestamptz[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
			AS t(at, endpoint, accepted, duplicate, stale, ignored) ORDER BY 1, 2
		ON CONFLICT (minute, endpoint) DO UPDATE SET (accepted, duplicate, stale, ignored) =
			(a.accepted + excluded.accepted, a.duplicate + excluded.duplicate, a.stale + excluded.stale, a.ignored + excluded.ignored)`,
		times, endpoints,
		column(rows, func(a Activity) int64 { return a.Accepted }),
		column(rows, func(a Activity) int64 { return a.Duplicate }),
		column(rows, func(a Activity) int64 { return a.Stale }),
		column(rows, func(a Activity) int64 { return a.Ignored }),
	)
	batch.Queue(`
		INSERT INTO last_events AS l (endpoint, received_at)
		SELECT endpoint, max(at) FROM unnest($1::timestamptz[], $2::text[]) AS t(at, endpoint) GROUP BY 1 ORDER BY 1
		ON CONFLICT (endpoint) DO UPDATE SET received_at = greatest(l.received_at, excluded.received_at)`, times, endpoints)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("add activity: %w", err)
	}
	return nil
}

// Traffic is what the endpoints have received.
type Traffic struct {
	Buckets   []Activity           // unsorted; an endpoint may have two entries for one bucket
	LastEvent map[string]time.Time // by endpoint, however long ago
}

// Traffic sums the activity and the rejections since a time. A bucket must be a whole number of minutes.
func (s *Store) Traffic(ctx context.Context, since time.Time, bucket time.Duration) (Traffic, error) {
	traffic := Traffic{LastEvent: map[string]time.Time{}}
	err := s.snapshot(ctx, "read traffic", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT date_bin($2, minute, $1), endpoint, sum(accepted)::bigint, sum(duplicate)::bigint, sum(stale)::bigint, sum(ignored)::bigint, 0
			FROM activity WHERE minute >= $1 GROUP BY 1, 2
			UNION ALL
			SELECT date_bin($2, last_at, $1), endpoint, 0, 0, 0, 0, sum(count)::bigint FROM rejections WHERE last_at >= $1 GROUP BY 1, 2`,
			since, bucket,
		), appendTo(&traffic.Buckets, func(row pgx.Row) (a Activity, err error) {
			err = row.Scan(&a.At, &a.Endpoint, &a.Accepted, &a.Duplicate, &a.Stale, &a.Ignored, &a.Rejected)
			return a, err
		}))
		queueLastWebhooks(batch, traffic.LastEvent)
	})
	return traffic, err
}

// LastWebhooks returns when each endpoint last received an event.
func (s *Store) LastWebhooks(ctx context.Context) (map[string]time.Time, error) {
	last := map[string]time.Time{}
	err := s.snapshot(ctx, "read the endpoints' last events", func(batch *pgx.Batch) { queueLastWebhooks(batch, last) })
	return last, err
}

func queueLastWebhooks(batch *pgx.Batch, last map[string]time.Time) {
	eachRow(batch.Queue(`SELECT endpoint, received_at FROM last_events`), func(row pgx.Row) error {
		var endpoint string
		var at time.Time
		err := row.Scan(&endpoint, &at)
		last[endpoint] = at
		return err
	})
}

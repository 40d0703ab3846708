package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
)

// A Rejection is a count of refused requests, or a quarantined record. It never holds a payload.
type Rejection struct {
	ID              string
	Endpoint        string
	Reason          string
	Detail          string
	Address         string
	Count           int64
	FirstAt, LastAt time.Time
	Position        *event.Position // of a quarantined record
}

// Quarantined returns the rejection of the record at a position. It is filed by that position and never by
// an id that the record claims, which would make the true event look like a duplicate.
func Quarantined(at event.Position, endpoint, reason, detail string, now time.Time) Rejection {
	return Rejection{
		ID:       quarantineID(at),
		Endpoint: endpoint, Reason: reason, Detail: detail,
		Count: 1, FirstAt: now, LastAt: now, Position: &at,
	}
}

func quarantineID(at event.Position) string { return fmt.Sprintf("raw/%d/%d", at.Partition, at.Offset) }

// Quarantine returns the places of the quarantined records.
func (s *Store) Quarantine(ctx context.Context) (map[event.Position]bool, error) {
	rows, _ := s.pool.Query(ctx, `SELECT partition, "offset" FROM rejections WHERE partition IS NOT NULL`)
	places, err := collect(rows, "read the quarantine", pgx.RowToStructByPos[event.Position])
	quarantine := make(map[event.Position]bool, len(places))
	for _, at := range places {
		quarantine[at] = true
	}
	return quarantine, err
}

// Unquarantine queues the removal of records from the quarantine.
func (tx *Tx) Unquarantine(places []event.Position) {
	if len(places) > 0 {
		tx.queue.Queue(`DELETE FROM rejections WHERE id = ANY($1)`, column(places, quarantineID))
	}
}

// Reject queues rejections, whose ids must differ. A count only grows, so a repeat does no harm.
func (tx *Tx) Reject(rejections []Rejection) {
	if len(rejections) == 0 {
		return
	}
	var partitions []*int32
	var offsets []*int64
	for _, rejection := range rejections {
		partitions, offsets = append(partitions, nil), append(offsets, nil)
		if at, last := rejection.Position, len(offsets)-1; at != nil {
			partitions[last], offsets[last] = &at.Partition, &at.Offset
		}
	}
	tx.queue.Queue(`
		INSERT INTO rejections AS r (id, endpoint, reason, detail, address, count, first_at, last_at, partition, "offset")
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[],
			$7::timestamptz[], $8::timestamptz[], $9::integer[], $10::bigint[])
		ON CONFLICT (id) DO UPDATE SET (endpoint, reason, detail, address, count, last_at) =
			(excluded.endpoint, excluded.reason, excluded.detail, excluded.address, excluded.count, excluded.last_at)
		WHERE excluded.count >= r.count`,
		column(rejections, func(r Rejection) string { return r.ID }),
		column(rejections, func(r Rejection) string { return r.Endpoint }),
		column(rejections, func(r Rejection) string { return r.Reason }),
		column(rejections, func(r Rejection) string { return r.Detail }),
		column(rejections, func(r Rejection) string { return r.Address }),
		column(rejections, func(r Rejection) int64 { return r.Count }),
		column(rejections, func(r Rejection) time.Time { return r.FirstAt }),
		column(rejections, func(r Rejection) time.Time { return r.LastAt }),
		partitions, offsets,
	)
}

// Rejections lists rejections, the latest first.
func (s *Store) Rejections(ctx context.Context, page Page) ([]Rejection, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT id, endpoint, reason, detail, address, count, first_at, last_at, partition, "offset" FROM rejections
		WHERE last_at <= $1 AND (last_at, id) < ($1, $2) ORDER BY last_at DESC, id DESC LIMIT $3`,
		page.before(), page.BeforeID, page.Limit)
	return collect(rows, "list rejections", func(row pgx.CollectableRow) (r Rejection, err error) {
		var at nullPosition
		err = row.Scan(&r.ID, &r.Endpoint, &r.Reason, &r.Detail, &r.Address, &r.Count, &r.FirstAt, &r.LastAt, &at.partition, &at.offset)
		r.Position = at.position()
		return r, err
	})
}

// A RejectionTotal is all the rejections of one reason at one endpoint.
type RejectionTotal struct {
	Quarantined      bool
	Reason, Endpoint string
	Count            int64
	FirstAt, LastAt  time.Time
}

// RejectionTotals adds up the requests that were refused from a time on, and the whole quarantine, which
// still waits for someone however old it is. The largest total comes first.
func (s *Store) RejectionTotals(ctx context.Context, since time.Time) (totals []RejectionTotal, err error) {
	err = s.snapshot(ctx, "add up rejections", func(batch *pgx.Batch) {
		// The ids of quarantined records begin alike, so the primary key finds them.
		eachRow(batch.Queue(`
			SELECT partition IS NOT NULL, reason, endpoint, sum(count)::bigint, min(first_at), max(last_at) FROM rejections
			WHERE last_at >= $1 OR id LIKE 'raw/%' GROUP BY 1, 2, 3 ORDER BY 4 DESC, 2, 3`, since,
		), appendTo(&totals, func(row pgx.Row) (t RejectionTotal, err error) {
			err = row.Scan(&t.Quarantined, &t.Reason, &t.Endpoint, &t.Count, &t.FirstAt, &t.LastAt)
			return t, err
		}))
	})
	return totals, err
}

// QuarantinedSince counts the records that were quarantined after a time, and that no replay has recovered.
func (s *Store) QuarantinedSince(ctx context.Context, since time.Time) (count int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM rejections WHERE last_at > $1 AND partition IS NOT NULL`, since).Scan(&count)
	if err != nil {
		return 0, fmt.Errorf("count the quarantine: %w", err)
	}
	return count, nil
}

type nullPosition struct {
	partition *int32
	offset    *int64
}

func (n nullPosition) position() *event.Position {
	if n.partition == nil || n.offset == nil {
		return nil
	}
	return &event.Position{Partition: *n.partition, Offset: *n.offset}
}

package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tillwire/tillwire/internal/core/event"
)

// A Rejection is a count of refused requests, a deferred or quarantined record, or a parked message. It never holds a payload.
type Rejection struct {
	ID              string
	Endpoint        string
	Reason          string
	Detail          string // of refused requests, a mistyped path
	Address         string
	Count           int64
	FirstAt, LastAt time.Time
	Position        *event.Position  // of a quarantined record
	Acknowledgement *Acknowledgement // set when it is read
}

// Kind says which of those it is: "refused", "deferred", "quarantined" or "parked".
func (r Rejection) Kind() string {
	switch {
	case strings.HasPrefix(r.ID, "outbox/"):
		return "parked"
	case strings.HasPrefix(r.ID, "deferred/"):
		return "deferred"
	case r.Position != nil:
		return "quarantined"
	default:
		return "refused"
	}
}

// Unreadable is the reason to quarantine a record that is sealed and still cannot be applied.
const Unreadable = "unreadable"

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

// ofPresentTopic selects the quarantined records that are not of an earlier topic. See [Store.ResumePartition].
const ofPresentTopic = `id = concat_ws('/', 'raw', partition, "offset")`

// Quarantine returns the places of the quarantined records in the present topic.
func (s *Store) Quarantine(ctx context.Context) (map[event.Position]bool, error) {
	rows, _ := s.pool.Query(ctx, `SELECT partition, "offset" FROM rejections WHERE partition IS NOT NULL AND `+ofPresentTopic)
	places, err := collect(rows, "read the quarantine", pgx.RowToStructByPos[event.Position])
	quarantine := make(map[event.Position]bool, len(places))
	for _, at := range places {
		quarantine[at] = true
	}
	return quarantine, err
}

func (tx *Tx) unquarantine(places []event.Position) {
	if len(places) > 0 {
		tx.queue.Queue(`DELETE FROM rejections WHERE id = ANY($1)`, column(places, quarantineID))
	}
}

type rejectionRow struct {
	Rejection
	at nullPosition
}

var rejectionTable = newTable("rejections",
	col("id", "text", keyColumn, func(r *rejectionRow) *string { return &r.ID }),
	col("endpoint", "text", plainColumn, func(r *rejectionRow) *string { return &r.Endpoint }),
	col("reason", "text", plainColumn, func(r *rejectionRow) *string { return &r.Reason }),
	col("detail", "text", plainColumn, func(r *rejectionRow) *string { return &r.Detail }),
	col("address", "text", plainColumn, func(r *rejectionRow) *string { return &r.Address }),
	col("count", "bigint", plainColumn, func(r *rejectionRow) *int64 { return &r.Count }),
	col("first_at", "timestamptz", fixedColumn, func(r *rejectionRow) *time.Time { return &r.FirstAt }),
	col("last_at", "timestamptz", plainColumn, func(r *rejectionRow) *time.Time { return &r.LastAt }),
	col("partition", "integer", fixedColumn, func(r *rejectionRow) *pgtype.Int4 { return &r.at.partition }),
	col(`"offset"`, "bigint", fixedColumn, func(r *rejectionRow) *pgtype.Int8 { return &r.at.offset }),
)

// SaveRejections stores rejections, whose ids must differ. A count only grows, so a repeat does no harm.
func (s *Store) SaveRejections(ctx context.Context, rejections []Rejection) error {
	return s.write(ctx, func(tx *Tx) error {
		tx.saveRejections(rejections)
		return nil
	})
}

// saveRejections keeps a record's acknowledgement only while its fault is the one that was acknowledged.
func (tx *Tx) saveRejections(rejections []Rejection) {
	rejectionTable.write(tx, rejectionTable.insertSQL+`
		ON CONFLICT (id) DO UPDATE SET (endpoint, reason, detail, address, count, last_at) =
			(excluded.endpoint, excluded.reason, excluded.detail, excluded.address, excluded.count, excluded.last_at),
			(`+acknowledgementColumns+`) = (
				SELECT rejections.acknowledged_at, rejections.acknowledged_by, rejections.acknowledged_note
				WHERE (rejections.reason, rejections.detail) = (excluded.reason, excluded.detail))
		WHERE excluded.count >= rejections.count`,
		column(rejections, func(r Rejection) rejectionRow { return rejectionRow{r, positionOrNull(r.Position)} }))
}

// allRejections adds the parked messages and deferred records to the table's rows. They are kept elsewhere, where nothing prunes them.
const allRejections = `(
	SELECT id, endpoint, reason, detail, address, count, first_at, last_at, partition, "offset", ` + acknowledgementColumns + `
	FROM rejections WHERE last_at >= $4
	UNION ALL
	SELECT 'outbox/' || id, '', parked_reason, parked_detail, '', 1, parked_at, parked_at, NULL, NULL, NULL, NULL, NULL FROM outbox WHERE parked_at IS NOT NULL
	UNION ALL
	SELECT 'deferred/' || id, endpoint, reason, detail, '', 1, deferred_at, deferred_at, partition, "offset", NULL, NULL, NULL FROM deferred
) r`

// Rejections lists rejections, the latest first.
func (s *Store) Rejections(ctx context.Context, page Page) ([]Rejection, error) {
	return s.RejectionsSince(ctx, time.Time{}, page)
}

// RejectionsSince leaves out the rejections before a time, except parked messages and deferred records, which still wait.
func (s *Store) RejectionsSince(ctx context.Context, since time.Time, page Page) ([]Rejection, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT `+rejectionTable.columns+`, `+acknowledgementColumns+` FROM `+allRejections+`
		WHERE last_at <= $1 AND (last_at, id) < ($1, $2) ORDER BY last_at DESC, id DESC LIMIT $3`,
		page.before(), page.BeforeID, page.Limit, since)
	return collect(rows, "list rejections", func(row pgx.CollectableRow) (Rejection, error) {
		var ack nullAcknowledgement
		stored, err := rejectionTable.scan(row, &ack.at, &ack.by, &ack.note)
		stored.Position, stored.Acknowledgement = stored.at.position(), ack.value()
		return stored.Rejection, err
	})
}

// A RejectionTotal is all the refused requests of one reason, at one endpoint or mistyped path.
type RejectionTotal struct {
	Reason, Endpoint, Path string
	Count                  int64
	FirstAt, LastAt        time.Time
}

// RejectionTotals adds up the requests that were refused from a time on. The largest total comes first.
func (s *Store) RejectionTotals(ctx context.Context, since time.Time) (totals []RejectionTotal, err error) {
	err = s.snapshot(ctx, "add up rejections", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT reason, endpoint, detail, sum(count)::bigint, min(first_at), max(last_at) FROM rejections
			WHERE last_at >= $1 AND partition IS NULL GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3`, since,
		), appendTo(&totals, func(row pgx.Row) (t RejectionTotal, err error) {
			err = row.Scan(&t.Reason, &t.Endpoint, &t.Path, &t.Count, &t.FirstAt, &t.LastAt)
			return t, err
		}))
	})
	return totals, err
}

type nullPosition struct {
	partition pgtype.Int4
	offset    pgtype.Int8
}

func positionOrNull(at *event.Position) nullPosition {
	if at == nil {
		return nullPosition{}
	}
	return nullPosition{pgtype.Int4{Int32: at.Partition, Valid: true}, pgtype.Int8{Int64: at.Offset, Valid: true}}
}

func (n nullPosition) position() *event.Position {
	if !n.offset.Valid {
		return nil
	}
	return &event.Position{Partition: n.partition.Int32, Offset: n.offset.Int64}
}

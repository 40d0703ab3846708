package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/tillwire/tillwire/internal/core/event"
)

// An Acknowledgement says that an operator has dealt with a quarantined record.
type Acknowledgement struct {
	At       time.Time // set by the store
	By, Note string
}

// A QuarantineFilter chooses among the quarantined records. An empty field matches all.
type QuarantineFilter struct {
	Reason   string
	Endpoint *string // points to "" for the records that name none
	Position *event.Position
	Until    time.Time // only those that were quarantined by then
}

// inQuarantine selects the quarantine's rows. Their ids begin alike, so the primary key finds them.
const inQuarantine = `id LIKE 'raw/%'`

// Acknowledge marks the chosen records that have no acknowledgement yet, and returns how many. They stay in quarantine.
func (s *Store) Acknowledge(ctx context.Context, filter QuarantineFilter, ack Acknowledgement) (int64, error) {
	at := positionOrNull(filter.Position)
	// A replay may hold some rows. Waiting for them with others locked could deadlock with it.
	result, err := s.pool.Exec(ctx, `
		UPDATE rejections SET (acknowledged_at, acknowledged_by, acknowledged_note) = (now(), $1, $2) WHERE id IN (
			SELECT id FROM rejections WHERE `+inQuarantine+` AND acknowledged_at IS NULL AND last_at <= $3
				AND $4 IN ('', reason) AND endpoint = coalesce($5, endpoint) AND ($6::integer IS NULL OR (partition, "offset") = ($6, $7::bigint))
			FOR UPDATE SKIP LOCKED)`,
		ack.By, ack.Note, Page{Before: filter.Until}.before(), filter.Reason, filter.Endpoint, at.partition, at.offset)
	if err != nil {
		return 0, fmt.Errorf("acknowledge quarantined records: %w", err)
	}
	return result.RowsAffected(), nil
}

// QuarantinedSince counts the records that were quarantined after a time, and that are neither recovered nor acknowledged.
func (s *Store) QuarantinedSince(ctx context.Context, since time.Time) (count int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM rejections WHERE last_at > $1 AND partition IS NOT NULL AND acknowledged_at IS NULL`, since).Scan(&count)
	if err != nil {
		return 0, fmt.Errorf("count the quarantine: %w", err)
	}
	return count, nil
}

// A QuarantineGroup is the quarantined records that share a reason, an endpoint, and an acknowledgement or the lack of one.
type QuarantineGroup struct {
	Reason, Endpoint string
	Count            int64
	FirstAt, LastAt  time.Time
	Detail           string // of one of them
	Acknowledgement  *Acknowledgement
}

// QuarantineGroups lists the whole quarantine: first what is not acknowledged, and then the latest acknowledgements.
func (s *Store) QuarantineGroups(ctx context.Context) ([]QuarantineGroup, error) {
	const most = 200
	rows, _ := s.pool.Query(ctx, `
		SELECT reason, endpoint, count(*), min(first_at), max(last_at), min(detail COLLATE "C"), `+acknowledgementColumns+`
		FROM rejections WHERE `+inQuarantine+` GROUP BY reason, endpoint, `+acknowledgementColumns+`
		ORDER BY acknowledged_at DESC NULLS FIRST, 3 DESC, 1, 2 LIMIT $1`, most)
	return collect(rows, "group the quarantine", func(row pgx.CollectableRow) (g QuarantineGroup, err error) {
		var ack nullAcknowledgement
		err = row.Scan(&g.Reason, &g.Endpoint, &g.Count, &g.FirstAt, &g.LastAt, &g.Detail, &ack.at, &ack.by, &ack.note)
		g.Acknowledgement = ack.value()
		return g, err
	})
}

const acknowledgementColumns = `acknowledged_at, acknowledged_by, acknowledged_note`

type nullAcknowledgement struct {
	at       zeronull.Timestamptz
	by, note zeronull.Text
}

func (n nullAcknowledgement) value() *Acknowledgement {
	if time.Time(n.at).IsZero() {
		return nil
	}
	return &Acknowledgement{time.Time(n.at), string(n.by), string(n.note)}
}

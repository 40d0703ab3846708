package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// ErrFenced means that the stored offsets are not where the consumer left them: another consumer has the
// partition now, a commit whose answer was lost took place, or the database was restored.
var ErrFenced = errors.New("the stored offsets have moved")

// An Offset says how far a partition of the raw topic is applied.
type Offset struct {
	Partition   int32
	TopicID     string
	Next        int64
	LeaderEpoch int32 // of the record before Next, or -1
	CatchUpTo   int64 // above Next while the database reads back what it has lost
	Stop        Stop
	Waiver      Waiver
}

// A Waiver has records quarantined that would otherwise stop their partition.
type Waiver struct {
	Reason, Subject string // of the stop
	Detail          string // of the stop; only processes from before migration 5 go by it
	To              int64  // the first offset that it does not cover
}

// Covers reports whether the waiver applies to a stop by the record at an offset.
func (w Waiver) Covers(stop Stop, offset int64) bool {
	return offset < w.To && stop.Reason == w.Reason && stop.Subject == w.Subject
}

// A Stop is why a partition cannot go on by itself. Its zero value is none.
type Stop struct {
	Reason  string
	Subject string // the seal key's id, endpoint, format or kind that a record has and this process lacks
	Detail  string // for the operator
	Resume  int64  // where it would go on if an operator gave lost records up
}

// The stop reasons that come from the state of the log. Package decode has those that come from a record.
const (
	StopGap            = "gap"
	StopTruncated      = "truncated"
	StopTopicRecreated = "topic_recreated"
)

// LostRecords reports whether the partition stopped because Kafka no longer has records that it should have.
func (s Stop) LostRecords() bool {
	return s.Reason == StopGap || s.Reason == StopTruncated || s.Reason == StopTopicRecreated
}

// An Advance moves a partition's offset past a batch.
type Advance struct {
	From   int64
	To     Offset
	LastAt time.Time // of the batch's last record
}

// Advance queues the move of the offsets. It must be the first write of a consumer's transaction:
// it is what keeps an evicted consumer from writing. The next call that waits for an answer returns ErrFenced.
func (tx *Tx) Advance(advances []Advance) {
	if len(advances) == 0 {
		return
	}
	tx.queue.Queue(`
		UPDATE offsets o SET next_offset = n.next, leader_epoch = n.epoch, last_at = n.last_at
		FROM unnest($1::integer[], $2::bigint[], $3::bigint[], $4::integer[], $5::timestamptz[]) AS n(partition, expected, next, epoch, last_at)
		WHERE (o.partition, o.next_offset) = (n.partition, n.expected)`,
		column(advances, func(a Advance) int32 { return a.To.Partition }),
		column(advances, func(a Advance) int64 { return a.From }),
		column(advances, func(a Advance) int64 { return a.To.Next }),
		column(advances, func(a Advance) int32 { return a.To.LeaderEpoch }),
		column(advances, func(a Advance) time.Time { return a.LastAt }),
	).Exec(func(result pgconn.CommandTag) error {
		if result.RowsAffected() != int64(len(advances)) {
			return ErrFenced
		}
		return nil
	})
}

const liftStop = `stop_reason = NULL, stop_subject = NULL, stop_detail = NULL, resume_offset = NULL`

const offsetColumns = `partition, topic_id, next_offset, leader_epoch, catch_up_to, waived_reason, waived_subject, waived_detail, waived_to,
	coalesce(stop_reason, ''), coalesce(stop_subject, ''), coalesce(stop_detail, ''), coalesce(resume_offset, 0)`

func scanOffset(row pgx.CollectableRow) (o Offset, err error) {
	err = row.Scan(&o.Partition, &o.TopicID, &o.Next, &o.LeaderEpoch, &o.CatchUpTo,
		&o.Waiver.Reason, &o.Waiver.Subject, &o.Waiver.Detail, &o.Waiver.To, &o.Stop.Reason, &o.Stop.Subject, &o.Stop.Detail, &o.Stop.Resume)
	return o, err
}

// ClaimPartitions returns the offsets of partitions that a consumer was given. One that was never consumed
// starts at 0. Stops are lifted, since the new owner may know more, and will stop again if it does not.
func (s *Store) ClaimPartitions(ctx context.Context, topicID string, partitions []int32) ([]Offset, error) {
	rows, _ := s.pool.Query(ctx, `
		INSERT INTO offsets (partition, topic_id, next_offset, leader_epoch)
		SELECT partition, $2, 0, -1 FROM unnest($1::integer[]) AS partition ORDER BY partition
		ON CONFLICT (partition) DO UPDATE SET `+liftStop+`
		RETURNING `+offsetColumns, partitions, topicID)
	return collect(rows, "claim partitions", scanOffset)
}

// Offsets returns the offsets of all partitions that were ever claimed, in order.
func (s *Store) Offsets(ctx context.Context) ([]Offset, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+offsetColumns+` FROM offsets ORDER BY partition`)
	return collect(rows, "read offsets", scanOffset)
}

// StopPartition records why a partition is stopped, if it is still at that offset.
func (s *Store) StopPartition(ctx context.Context, at Offset) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE offsets SET (stop_reason, stop_subject, stop_detail, resume_offset) = ($3, $4, $5, $6)
		WHERE (partition, next_offset) = ($1, $2)`, at.Partition, at.Next, at.Stop.Reason, at.Stop.Subject, at.Stop.Detail, at.Stop.Resume)
	if err != nil {
		return fmt.Errorf("stop partition %d: %w", at.Partition, err)
	}
	return nil
}

// ResumePartition lifts a stop and puts the partition where an operator lets it go on, provided that it is
// still as they saw it. It returns when its last applied record was written, or the zero time.
func (s *Store) ResumePartition(ctx context.Context, from, to Offset) (time.Time, error) {
	var lastAt pgtype.Timestamptz
	err := s.pool.QueryRow(ctx, `
		UPDATE offsets SET (topic_id, next_offset, leader_epoch, catch_up_to, waived_reason, waived_subject, waived_detail, waived_to) =
			($4, $5, $6, $7, $8, $9, $10, $11), `+liftStop+`
		WHERE (partition, next_offset, topic_id) = ($1, $2, $3) RETURNING last_at`, from.Partition, from.Next, from.TopicID,
		to.TopicID, to.Next, to.LeaderEpoch, to.CatchUpTo, to.Waiver.Reason, to.Waiver.Subject, to.Waiver.Detail, to.Waiver.To).Scan(&lastAt)
	if errors.Is(err, pgx.ErrNoRows) {
		return time.Time{}, ErrFenced
	} else if err != nil {
		return time.Time{}, fmt.Errorf("resume partition %d: %w", from.Partition, err)
	}
	return lastAt.Time, nil
}

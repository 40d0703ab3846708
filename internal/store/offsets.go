package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// ErrFenced means that the stored offsets are not where the consumer left them: another consumer has the
// partition now, a commit whose answer was lost took place, or the database was restored.
var ErrFenced = errors.New("the stored offsets have moved")

// An Offset says how far a partition of the raw topic is applied.
type Offset struct {
	Partition   int32
	TopicID     string
	Next        int64
	LeaderEpoch int32     // of the record before Next, or -1 if that record was not applied
	LastAt      time.Time // the timestamp of the last applied record, or the zero time
	CatchUpTo   int64     // above Next while the database reads back what it has lost
	Stop        Stop
	// Waivers holds, for each [Stop.Cause] that an operator has waived, the first offset that is not waived.
	// A waived record is quarantined, and does not stop its partition.
	Waivers map[string]int64
}

// noTopicID is the id of zeros that a broker reports if it gives topics no ids.
const noTopicID = "AAAAAAAAAAAAAAAAAAAAAA=="

// sameTopic is [Offset.BelongsTo] for a row o of the offsets, and the id $1.
const sameTopic = `(o.topic_id = $1 OR '` + noTopicID + `' IN (o.topic_id, $1))`

// BelongsTo reports whether the offset can be one of the topic with an id.
func (o Offset) BelongsTo(topicID string) bool { return SameTopic(o.TopicID, topicID) }

// SameTopic reports whether two ids can be of one topic.
func SameTopic(a, b string) bool { return a == b || a == noTopicID || b == noTopicID }

// Equal reports whether two readings of a partition's row agree.
func (o Offset) Equal(other Offset) bool {
	return o.TopicID == other.TopicID && o.Next == other.Next && o.CatchUpTo == other.CatchUpTo && o.Stop == other.Stop &&
		maps.Equal(o.Waivers, other.Waivers)
}

// A Stop is why a partition cannot go on by itself. Its zero value is none.
type Stop struct {
	Reason  string
	Subject string // the seal key's id, endpoint, format or kind that a record has and this process lacks
	Detail  string // for the operator
	Resume  int64  // where it would go on if an operator gave lost records up
}

// Cause is what all records have in common that one waiver is to cover.
func (s Stop) Cause() string { return s.Reason + " " + s.Subject }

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
	From int64
	To   Offset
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
		column(advances, func(a Advance) time.Time { return a.To.LastAt }),
	).Exec(func(result pgconn.CommandTag) error {
		if result.RowsAffected() != int64(len(advances)) {
			return ErrFenced
		}
		return nil
	})
}

const offsetColumns = `partition, topic_id, next_offset, leader_epoch, last_at, catch_up_to, waivers,
	coalesce(stop_reason, ''), coalesce(stop_subject, ''), coalesce(stop_detail, ''), coalesce(resume_offset, 0)`

func scanOffset(row pgx.CollectableRow) (o Offset, err error) {
	err = row.Scan(&o.Partition, &o.TopicID, &o.Next, &o.LeaderEpoch, (*zeronull.Timestamptz)(&o.LastAt), &o.CatchUpTo, &o.Waivers,
		&o.Stop.Reason, &o.Stop.Subject, &o.Stop.Detail, &o.Stop.Resume)
	return o, err
}

// ClaimPartitions returns the offsets of partitions that a consumer was given. One that was never consumed
// starts at 0. One that has no topic id gets it, as after an upgrade of the brokers.
func (s *Store) ClaimPartitions(ctx context.Context, topicID string, partitions []int32) ([]Offset, error) {
	rows, _ := s.pool.Query(ctx, `
		INSERT INTO offsets AS o (partition, topic_id, next_offset, leader_epoch)
		SELECT partition, $2, 0, -1 FROM unnest($1::integer[]) AS partition ORDER BY partition
		ON CONFLICT (partition) DO UPDATE SET topic_id = coalesce(nullif(o.topic_id, $3), $2)
		RETURNING `+offsetColumns, partitions, topicID, noTopicID)
	return collect(rows, "claim partitions", scanOffset)
}

// Offsets returns the offsets of all partitions that were ever claimed, in order.
func (s *Store) Offsets(ctx context.Context) ([]Offset, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+offsetColumns+` FROM offsets ORDER BY partition`)
	return collect(rows, "read offsets", scanOffset)
}

// SaveStop stores a partition's stop, or that it has none, if it is still at that offset.
func (s *Store) SaveStop(ctx context.Context, at Offset) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE offsets SET (stop_reason, stop_subject, stop_detail, resume_offset) = (nullif($3, ''), $4, $5, $6),
			stopped_at = CASE WHEN $3 = '' OR stopped_offset = next_offset THEN stopped_at ELSE now() END,
			stopped_offset = CASE WHEN $3 = '' THEN stopped_offset ELSE next_offset END
		WHERE (partition, next_offset) = ($1, $2)`, at.Partition, at.Next, at.Stop.Reason, at.Stop.Subject, at.Stop.Detail, at.Stop.Resume)
	if err != nil {
		return fmt.Errorf("save the stop of partition %d: %w", at.Partition, err)
	}
	return nil
}

// ResumePartition lifts a stop and puts the partition where an operator lets it go on, provided that it is
// still as they saw it. The columns waived_detail and waived_to are for processes from before migration 5.
//
// Going on in another topic binds the database to it. The old topic's quarantined records then get that topic's id
// in theirs, so that the new records at their offsets are not taken for them. Going back in the same topic ends the
// acknowledgements from there on, for the same reason.
func (s *Store) ResumePartition(ctx context.Context, from, to Offset) error {
	result, err := s.pool.Exec(ctx, `
		WITH resumed AS (
			UPDATE offsets SET (topic_id, next_offset, leader_epoch, catch_up_to, waivers, waived_detail, waived_to) =
				($4, $5, $6, $7, coalesce($8::jsonb, '{}'), $9, $10), stop_reason = NULL, stop_subject = NULL, stop_detail = NULL, resume_offset = NULL,
				stopped_offset = NULL
			WHERE (partition, next_offset, topic_id) = ($1, $2, $3) RETURNING $11::boolean AS new_topic),
		bound AS (UPDATE installation SET topic_id = $4 FROM resumed WHERE new_topic),
		renamed AS (
			UPDATE rejections SET id = concat_ws('/', 'raw', $3, partition, "offset") FROM resumed
			WHERE new_topic AND partition = $1 AND `+ofPresentTopic+`),
		reused AS (
			UPDATE rejections SET acknowledged_at = NULL, acknowledged_by = NULL, acknowledged_note = NULL FROM resumed
			WHERE NOT new_topic AND acknowledged_at IS NOT NULL AND partition = $1 AND "offset" >= $5 AND `+ofPresentTopic+`)
		SELECT FROM resumed`, from.Partition, from.Next, from.TopicID,
		to.TopicID, to.Next, to.LeaderEpoch, to.CatchUpTo, to.Waivers, from.Stop.Detail, to.Waivers[from.Stop.Cause()], !from.BelongsTo(to.TopicID))
	if err != nil {
		return fmt.Errorf("resume partition %d: %w", from.Partition, err)
	}
	if result.RowsAffected() == 0 {
		return ErrFenced
	}
	return nil
}

package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

const noSuchTable, noSuchFunction = "42P01", "42883"

// A Binding names the Kafka side of an installation. An id that the brokers do not give is empty.
type Binding struct {
	Topic, TopicID, ClusterID string
	SealKeyIDs                []string
}

// An Identity is what a database says about the installation that it belongs to.
type Identity struct {
	// Binding is zero until a processor has stored one.
	Binding Binding
	Epoch   DBEpoch
	// OffsetTopics holds, by partition, the id of the topic that its offset belongs to, which may be empty.
	OffsetTopics map[int32]string
	// InUse says that a processor is working on the database. Those of every version hold the reconciler's lease.
	InUse bool
}

// Identity reads the database's identity. It also works before the migrations, which must not run on the database
// of another installation.
func (s *Store) Identity(ctx context.Context) (id Identity, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT incarnation(), `+gateIsOpen+`, EXISTS (SELECT FROM leases WHERE expires_at > now()),
			(SELECT coalesce(json_object_agg(partition, replace(topic_id, $1, '')), '{}') FROM offsets)`, noTopicID,
	).Scan(&id.Epoch.ID, &id.Epoch.GateOpen, &id.InUse, &id.OffsetTopics)
	if b := &id.Binding; err == nil {
		err = s.pool.QueryRow(ctx, `SELECT topic, topic_id, cluster_id, seal_key_ids FROM installation`).
			Scan(&b.Topic, &b.TopicID, &b.ClusterID, &b.SealKeyIDs)
	}
	if err != nil && !errors.Is(err, pgx.ErrNoRows) && !hasCode(err, noSuchTable, noSuchFunction) {
		return Identity{}, fmt.Errorf("read the database's identity: %w", err)
	}
	return id, nil
}

// Bind replaces the binding, if it is still the one that was read. Otherwise it returns [ErrFenced].
func (s *Store) Bind(ctx context.Context, from, to Binding) error {
	result, err := s.pool.Exec(ctx, `
		INSERT INTO installation AS i (topic, topic_id, cluster_id, seal_key_ids) VALUES ($1, $2, $3, $4)
		ON CONFLICT (single_row) DO UPDATE SET (topic, topic_id, cluster_id, seal_key_ids) = ($1, $2, $3, $4)
		WHERE (i.topic, i.topic_id, i.cluster_id, i.seal_key_ids) IN (($1, $2, $3, $4), ($5, $6, $7, $8))`,
		to.Topic, to.TopicID, to.ClusterID, to.SealKeyIDs, from.Topic, from.TopicID, from.ClusterID, from.SealKeyIDs)
	if err != nil {
		return fmt.Errorf("store the database's identity: %w", err)
	}
	if result.RowsAffected() == 0 {
		return ErrFenced
	}
	return nil
}

// TopicRecreated is the stop of a partition whose offset belongs to another topic.
func TopicRecreated(resume int64) Stop {
	return Stop{Reason: StopTopicRecreated, Resume: resume, Detail: "the topic is not the one that the database's offsets belong to"}
}

// StopOtherTopics stops those of a topic's partitions whose offsets belong to another topic.
func (s *Store) StopOtherTopics(ctx context.Context, topicID string, partitions int) error {
	stop := TopicRecreated(0)
	_, err := s.pool.Exec(ctx, `
		UPDATE offsets o SET (stop_reason, stop_subject, stop_detail, resume_offset, stopped_at, stopped_offset) = ($3, '', $4, 0, now(), next_offset)
		WHERE NOT `+sameTopic+` AND partition < $2 AND stop_reason IS DISTINCT FROM $3`, topicID, partitions, stop.Reason, stop.Detail)
	if err != nil {
		return fmt.Errorf("stop the partitions: %w", err)
	}
	return nil
}

// SetGuard makes every transaction fail with the guard's error, if it returns one. Call it before the first.
func (s *Store) SetGuard(guard func(context.Context) error) { s.guard = guard }

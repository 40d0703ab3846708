package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Commit is what the processors' group has committed for one partition of the raw topic. All but the offset is
// JSON in the commit's metadata, where it outlasts the database. A catch-up reads it.
type Commit struct {
	Offset      int64 `json:"-"`
	LeaderEpoch int32 `json:"-"`
	// All that the records below PublishedTo led to is on the status topic. The last of them was written at PublishedAt.
	PublishedTo int64     `json:"published_to"`
	PublishedAt time.Time `json:"published_at"`
	// Config identifies the config and version that applied the records from ConfigSince on.
	Config      string `json:"config"`
	ConfigSince int64  `json:"config_since"`
	// FirstStatusTopic is the id that the status topic had when the group first noted it.
	FirstStatusTopic string `json:"first_status_topic"`
}

// Committed returns what the processors' group has committed to Kafka, by partition.
func (c *Cluster) Committed(ctx context.Context) (map[int32]Commit, error) {
	fetched, err := c.admin.FetchOffsets(ctx, c.ProcessorGroup)
	if err = errors.Join(err, fetched.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("fetch the offsets of group %s: %w", c.ProcessorGroup, err)
	}
	committed := map[int32]Commit{}
	for partition, offset := range fetched[c.Raw] {
		var commit Commit
		if json.Unmarshal([]byte(offset.Metadata), &commit) != nil {
			// An earlier version committed it. Taking all as published can only cause a review, never a shipment.
			commit = Commit{PublishedTo: offset.At, PublishedAt: time.Now()}
		}
		if offset.At >= 0 {
			commit.Offset, commit.LeaderEpoch = offset.At, offset.LeaderEpoch
			committed[partition] = commit
		}
	}
	return committed, nil
}

// Commit commits for a member of the processors' group.
func (c *Cluster) Commit(ctx context.Context, member *kgo.Client, commits map[int32]Commit) error {
	var last []*kgo.Record
	for partition, commit := range commits {
		last = append(last, &kgo.Record{Topic: c.Raw, Partition: partition, Offset: commit.Offset - 1, LeaderEpoch: commit.LeaderEpoch})
	}
	return member.CommitRecords(kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				metadata, err := json.Marshal(commits[topic.Partitions[i].Partition])
				if err != nil {
					return err
				}
				topic.Partitions[i].Metadata = new(string(metadata))
			}
		}
		return nil
	}), last...)
}

package consumer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

type assignment = map[string]map[int32]kgo.Offset

// claim replaces the group's offsets of newly assigned partitions with the database's. A partition whose
// offset the log cannot honour is stopped and left out.
func (s *session) claim(ctx context.Context, assigned assignment) (assignment, error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	if err := s.Recovery.Check(ctx); err != nil {
		return nil, err
	}
	log, err := s.Cluster.RawLog(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	offsets, err := s.Store.ClaimPartitions(ctx, log.TopicID, slices.Collect(maps.Keys(assigned[s.Cluster.Raw])))
	if err != nil {
		return nil, err
	}
	// Read again, since the last owner may have gone past the ends that were read above.
	if log, err = s.Cluster.RawLog(ctx); err != nil {
		return nil, err
	}

	from := map[int32]kgo.Offset{}
	for _, offset := range offsets {
		p := &partition{Offset: offset}
		s.partitions[p.Partition] = p
		if stop := missingRecords(offset, log); stop.Reason != "" {
			if err := s.stop(ctx, p, stop); err != nil {
				return nil, err
			}
			continue
		}
		p.inLog = true
		s.client.ResumeFetchPartitions(map[string][]int32{s.Cluster.Raw: {p.Partition}}) // an earlier stop paused it
		from[p.Partition] = kgo.NewOffset().At(p.Next).WithEpoch(p.LeaderEpoch)
	}
	return assignment{s.Cluster.Raw: from}, nil
}

// missingRecords returns a stop if reading on from an offset would miss records.
func missingRecords(offset store.Offset, log kafka.Log) store.Stop {
	switch span := log.Partitions[offset.Partition]; {
	case offset.TopicID != log.TopicID:
		return store.Stop{Reason: store.StopTopicRecreated, Resume: span.Start,
			Detail: "the topic is not the one that the database's offsets belong to"}
	case offset.Next < span.Start:
		return store.Stop{Reason: store.StopGap, Resume: span.Start,
			Detail: fmt.Sprintf("the topic no longer holds offsets %d to %d, which the database has not applied", offset.Next, span.Start-1)}
	case offset.Next > span.End:
		return store.Stop{Reason: store.StopTruncated, Resume: span.Start,
			Detail: fmt.Sprintf("the log ends at offset %d, before the database's %d", span.End, offset.Next)}
	default:
		return store.Stop{}
	}
}

func (s *session) release(_ context.Context, _ *kgo.Client, released map[string][]int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, partition := range released[s.Cluster.Raw] {
		delete(s.partitions, partition)
	}
}

// stop leaves a partition where it is until a restart or an operator moves it on. The others go on.
func (s *session) stop(ctx context.Context, p *partition, why store.Stop) error {
	p.Stop = why
	s.client.PauseFetchPartitions(map[string][]int32{s.Cluster.Raw: {p.Partition}})
	s.Log.Error("partition stopped", "partition", p.Partition, "offset", p.Next, "reason", why.Reason, "detail", why.Detail)
	return s.Store.StopPartition(ctx, p.Offset)
}

package consumer

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/store"
)

type assignment = map[string]map[int32]kgo.Offset

// claim replaces the group's offsets of newly assigned partitions with the database's. A partition whose
// offset the log cannot honour is stopped and left out.
func (s *session) claim(ctx context.Context, assigned assignment) (assignment, error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	// A fault of the status topic must not hold up webhooks. The watcher reports it, and tries again.
	if err := s.Recovery.Check(ctx); err != nil && !errors.Is(err, recovery.ErrNotCompared) {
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

	lastRecords, err := s.Cluster.FirstRecords(ctx, lastApplied(offsets, log))
	if err != nil {
		return nil, err
	}

	commits, err := s.carryCommits(ctx, offsets)
	if err != nil {
		return nil, err
	}

	from := map[int32]kgo.Offset{}
	for _, offset := range offsets {
		p := &partition{Offset: offset, checkedAt: -1, commit: commits[offset.Partition]}
		s.partitions[p.Partition] = p
		if stop := lostRecords(offset, log, lastRecords[p.Partition]); stop.Reason != "" {
			if err := s.stop(ctx, p, stop); err != nil {
				return nil, err
			}
			continue
		}
		// A stop by a record is lifted, since this process may be able to read it. It stops again if not.
		if p.Stop != (store.Stop{}) {
			p.Stop = store.Stop{}
			if err := s.Store.SaveStop(ctx, p.Offset); err != nil {
				return nil, err
			}
		}
		p.inLog = true
		s.client.ResumeFetchPartitions(map[string][]int32{s.Cluster.Raw: {p.Partition}}) // an earlier stop paused it
		from[p.Partition] = kgo.NewOffset().At(p.Next).WithEpoch(p.LeaderEpoch)
	}
	return assignment{s.Cluster.Raw: from}, nil
}

func (s *session) revoke(ctx context.Context, client *kgo.Client, revoked map[string][]int32) {
	if len(revoked) > 0 {
		s.commitPublished(ctx)
	}
	s.release(ctx, client, revoked)
}

func (s *session) release(_ context.Context, _ *kgo.Client, released map[string][]int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, partition := range released[s.Cluster.Raw] {
		delete(s.partitions, partition)
	}
}

// stop leaves a partition where it is until an operator resumes it, or its next owner finds the cause gone.
// The other partitions go on.
func (s *session) stop(ctx context.Context, p *partition, why store.Stop) error {
	p.Stop = why
	s.client.PauseFetchPartitions(map[string][]int32{s.Cluster.Raw: {p.Partition}})
	s.Log.Error("partition stopped", "partition", p.Partition, "offset", p.Next, "reason", why.Reason, "detail", why.Detail)
	return s.Store.SaveStop(ctx, p.Offset)
}

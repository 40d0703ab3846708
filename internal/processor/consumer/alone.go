package consumer

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
)

// RunAlone applies every partition up to its present end or its stop, and returns how many offsets it passed. It
// joins no group and commits nothing to Kafka, so the processors that read the topic do not notice it.
func (c *Consumer) RunAlone(ctx context.Context) (passed int64, err error) {
	// Nothing reads this committer's offers.
	s := &session{Consumer: c, pollSize: c.BatchSize, partitions: map[int32]*partition{}, committer: &committer{latest: make(chan map[int32]kafka.Commit, 1)}}
	log, err := c.Cluster.RawLog(ctx)
	if err != nil {
		return 0, err
	}
	if s.client, err = c.Cluster.NewConsumer(kgo.WithHooks(&s.connections), kgo.ConsumeResetOffset(kgo.NoResetOffset())); err != nil {
		return 0, err
	}
	defer s.client.Close()
	all := map[int32]kgo.Offset{}
	for partition := range log.Partitions {
		all[partition] = kgo.NewOffset()
	}
	from, err := s.claim(ctx, assignment{c.Cluster.Raw: all})
	if err != nil {
		return 0, err
	}
	s.client.AddConsumePartitions(from)

	for first := s.position(); ; {
		unread := false
		for _, p := range s.partitions {
			unread = unread || p.Stop.Reason == "" && p.Next < max(p.CatchUpTo, log.Partitions[p.Partition].End)
		}
		if !unread || ctx.Err() != nil {
			return s.position() - first, ctx.Err()
		}
		if err := s.poll(ctx, time.Now().Add(tickInterval)); err != nil {
			return 0, err
		}
	}
}

func (s *session) position() (sum int64) {
	for _, p := range s.partitions {
		sum += p.Next
	}
	return sum
}

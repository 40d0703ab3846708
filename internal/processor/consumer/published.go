package consumer

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// An unrelayed offset is applied, and waits for the status events that were then in the outbox.
type unrelayed struct {
	store.Offset
	lastMessage int64
}

// carryCommits returns the group's commits for some claimed partitions, so that the session goes on from them.
func (s *session) carryCommits(ctx context.Context, offsets []store.Offset) (map[int32]kafka.Commit, error) {
	committed, err := s.Cluster.Committed(ctx)
	if err != nil {
		return nil, err
	}
	for _, offset := range offsets {
		commit := committed[offset.Partition]
		if commit.Config != s.Recovery.ConfigID {
			commit.Config, commit.ConfigSince = s.Recovery.ConfigID, max(commit.Offset, offset.Next)
		}
		if commit.FirstStatusTopic == "" {
			commit.FirstStatusTopic, err = s.Cluster.StatusTopicID(ctx)
		}
		if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return nil, err
		}
		committed[offset.Partition] = commit
	}
	return committed, nil
}

// notePublished moves a partition's published offset up to what the outbox has relayed. A catch-up needs it to tell an
// order that was never paid from one whose order.paid was lost with the outbox.
func (p *partition) notePublished(outbox store.Unrelayed) {
	if outbox.Underived || !p.inLog {
		return
	}
	relayed := p.waiting != nil && outbox.First > p.waiting.lastMessage
	switch {
	case outbox.Last == 0:
		p.commit.PublishedTo, p.commit.PublishedAt, p.waiting = p.Next, p.LastAt, nil
		return
	case relayed:
		p.commit.PublishedTo, p.commit.PublishedAt = p.waiting.Next, p.waiting.LastAt
	case p.waiting != nil:
		return
	}
	p.waiting = &unrelayed{p.Offset, outbox.Last}
}

// publishedLags reports whether some partition has applied records that are not known to be published.
func (s *session) publishedLags() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.partitions {
		if p.inLog && p.commit.PublishedTo != p.Next {
			return true
		}
	}
	return false
}

// commitPublished is for a session that is about to give partitions up, since their next owner may only start after a
// restore. If it fails, a catch-up guards fewer orders.
func (s *session) commitPublished(ctx context.Context) {
	if s.publishedLags() {
		_ = s.checkOffsets(context.WithoutCancel(ctx))
	}
}

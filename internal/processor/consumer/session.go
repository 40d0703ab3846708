package consumer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	// A dead member's partitions find a new owner after this long.
	sessionTimeout = 10 * time.Second
	// A batch holds rebalances off, so it must end well before the rebalance timeout of 60 seconds does.
	batchTimeout      = 40 * time.Second
	callTimeout       = 5 * time.Second
	tickInterval      = time.Second
	shortTickInterval = 200 * time.Millisecond
)

// A session is one membership of the group, from joining to leaving.
type session struct {
	*Consumer
	client        *kgo.Client
	pollSize      int // the batch size, or less after a timeout
	failingStreak int // see maxFailingStreak
	committer     *committer
	connections   connectionCounter

	mu         sync.Mutex // the group's callbacks run beside the poll loop
	partitions map[int32]*partition
}

type partition struct {
	store.Offset              // as the database has it
	inLog        bool         // the offset is a place in the topic as it is now
	checkedAt    int64        // the count of connections when its last applied record was last found in the log
	commit       kafka.Commit // what goes to Kafka with the offset
	waiting      *unrelayed
}

func (s *session) run(ctx context.Context) (err error) {
	// Joining would take partitions from members that may well be able to reach the database.
	pingCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.Store.Ping(pingCtx); err != nil {
		return err
	}
	membership, err := identity.Join(pingCtx, s.Cluster, s.Store)
	if err != nil {
		return err
	}

	s.mu.Lock() // the callbacks may start before the client is assigned
	s.partitions = map[int32]*partition{}
	var leave func()
	s.client, leave, err = s.Cluster.NewMember(s.Cluster.ProcessorGroup,
		kgo.ClientID(membership.ClientID),
		kgo.ConsumeTopics(s.Cluster.Raw),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(time.Second),
		kgo.DisableAutoCommit(),
		kgo.WithHooks(&s.connections),
		kgo.BlockRebalanceOnPoll(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset().AtStart()), // a gap must be an error, not a silent jump
		kgo.AdjustFetchOffsetsFn(s.claim),
		kgo.OnPartitionsRevoked(s.revoke),
		kgo.OnPartitionsLost(s.release),
	)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	defer leave()
	s.committer = startCommitter(ctx, s.Cluster, s.client, s.Log)
	defer s.committer.finish()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		clear(s.partitions) // so that the callbacks offer the committer nothing more
	}()

	for lastTick := time.Now(); ctx.Err() == nil; s.client.AllowRebalance() {
		nextTick := lastTick.Add(tickInterval)
		if s.publishedLags() { // so that it follows soon after a burst of records
			nextTick = lastTick.Add(shortTickInterval)
		}
		if err := s.poll(ctx, nextTick); err != nil {
			return err
		}
		if time.Now().After(nextTick) && ctx.Err() == nil {
			if err := membership.Check(ctx); err != nil {
				return err
			}
			if err := s.checkOffsets(ctx); err != nil {
				return err
			}
			lastTick = time.Now()
		}
	}
	s.commitPublished(ctx)
	return nil
}

// poll applies whatever has arrived, or returns at the deadline.
func (s *session) poll(ctx context.Context, deadline time.Time) error {
	pollCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	fetches := s.client.PollRecords(pollCtx, s.pollSize)

	// A signal to stop does not cut a batch short.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), batchTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, failure := range fetches.Errors() {
		if err := s.fetchFailed(ctx, failure); err != nil {
			return err
		}
	}
	records := fetches.Records()
	if err := s.checkLogAfterReconnect(ctx, records); err != nil {
		return err
	}
	if err := s.apply(ctx, records); err != nil {
		if store.IsTimeout(err) { // the same batch would time out again
			s.pollSize = max(len(records)/2, 1)
		}
		return err
	}
	if len(records) > 0 {
		s.pollSize = min(2*s.pollSize, s.BatchSize)
	}
	// PostgreSQL has committed. Dying here loses nothing and repeats nothing, since consumers resume from its offsets.
	s.commit()
	return nil
}

func (s *session) fetchFailed(ctx context.Context, failure kgo.FetchError) error {
	if errors.Is(failure.Err, context.DeadlineExceeded) && failure.Partition < 0 || errors.Is(failure.Err, context.Canceled) {
		return nil // the poll ran out
	}
	loss, truncated := errors.AsType[*kgo.ErrDataLoss](failure.Err)
	if p := s.partitions[failure.Partition]; truncated && p != nil {
		return s.stop(ctx, p, store.Stop{Reason: store.StopTruncated, Resume: loss.ResetTo, Detail: fmt.Sprintf(
			"the brokers lost offsets %d to %d, and other records may have taken their places", loss.ResetTo, loss.ConsumedTo-1)})
	}
	return fmt.Errorf("read %s: %w", s.Cluster.Raw, failure.Err)
}

// commit offers Kafka all of the session's offsets. It follows every poll, also an idle one, and so makes up
// for a commit that failed, or that a partition's last owner sent late.
func (s *session) commit() {
	commits := map[int32]kafka.Commit{}
	for _, p := range s.partitions {
		// Do not commit during a catch-up. That would move the group's offsets backwards, and a restore is
		// detected by comparing with them.
		if p.inLog && p.Next >= max(p.CatchUpTo, 1) {
			p.commit.Offset, p.commit.LeaderEpoch = p.Next, p.LeaderEpoch
			commits[p.Partition] = p.commit
		}
	}
	if len(commits) > 0 {
		s.committer.offer(commits)
	}
}

// checkOffsets notices, also on an idle or stopped partition, that something else has moved the offsets.
// It also brings the published offsets up to date.
func (s *session) checkOffsets(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, outbox, err := s.Store.OffsetsAndOutbox(ctx)
	if err != nil {
		return err
	}
	agreed := 0
	for _, offset := range stored {
		if p := s.partitions[offset.Partition]; p != nil && p.Equal(offset) {
			agreed++
		}
	}
	if agreed < len(s.partitions) {
		return store.ErrFenced
	}
	for _, p := range s.partitions {
		p.notePublished(outbox)
	}
	s.commit()
	return nil
}

package consumer

import (
	"context"
	"errors"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
)

// A committer commits the database's offsets to Kafka. That feeds lag tools, and shows when the database has
// lost commits. It works beside the batches, which need not wait for a coordinator that is slow or away.
type committer struct {
	latest chan map[int32]kafka.Commit
	done   chan struct{}
}

func startCommitter(ctx context.Context, cluster *kafka.Cluster, client *kgo.Client, log *slog.Logger) *committer {
	c := &committer{latest: make(chan map[int32]kafka.Commit, 1), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for commits := range c.latest {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
			if err := cluster.Commit(ctx, client, commits); err != nil && !errors.Is(err, kerr.RebalanceInProgress) {
				log.Warn("cannot commit offsets to Kafka; will try again", "error", err)
			}
			cancel()
		}
	}()
	return c
}

// offer replaces the offsets that wait their turn. Only one goroutine may call it.
func (c *committer) offer(commits map[int32]kafka.Commit) {
	select {
	case <-c.latest:
	default:
	}
	c.latest <- commits
}

// finish waits until the last offer has been tried.
func (c *committer) finish() {
	close(c.latest)
	<-c.done
}

package health

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	collectBatchSize = 500
	collectTimeout   = 10 * time.Second
)

// A RejectionCollector copies the counts on the rejected topic to the database. No money depends on them, so unlike
// the consumer of the raw topic it keeps its offsets in Kafka, and skips records that it cannot read.
type RejectionCollector struct {
	Cluster *kafka.Cluster
	Store   *store.Store
	Keys    *record.Keyring
	Log     *slog.Logger
}

// Run collects until ctx ends.
func (c *RejectionCollector) Run(ctx context.Context) {
	// It returns only when ctx has ended.
	_ = retry.Until(ctx, c.Log, "collect rejections", func(ctx context.Context) error {
		client, leave, err := c.Cluster.NewMember(c.Cluster.RejectionGroup,
			kgo.ConsumeTopics(c.Cluster.Rejected),
			kgo.SessionTimeout(10*time.Second),
			kgo.DisableAutoCommit(),
		)
		if err != nil {
			return err
		}
		defer leave()
		for {
			if err := c.collect(ctx, client); err != nil {
				return err
			}
		}
	})
}

func (c *RejectionCollector) collect(ctx context.Context, client *kgo.Client) error {
	fetches := client.PollRecords(ctx, collectBatchSize)
	if err := fetches.Err(); err != nil {
		return fmt.Errorf("read %s: %w", c.Cluster.Rejected, err)
	}
	latest := map[string]store.Rejection{}
	for sealed := range fetches.RecordsAll() {
		count, err := c.open(sealed)
		if err != nil {
			c.Log.Warn("skipping a record", "topic", sealed.Topic, "offset", sealed.Offset, "error", err)
		} else if count.Count > latest[count.ID].Count {
			latest[count.ID] = store.Rejection{
				ID: count.ID, Endpoint: count.Endpoint, Reason: count.Reason, Detail: count.Path, Address: count.Address,
				Count: count.Count, FirstAt: count.FirstAt, LastAt: count.LastAt,
			}
		}
	}

	ctx, cancel := context.WithTimeout(ctx, collectTimeout)
	defer cancel()
	if err := c.Store.SaveRejections(ctx, slices.Collect(maps.Values(latest))); err != nil {
		return err
	}
	return client.CommitUncommittedOffsets(ctx)
}

func (c *RejectionCollector) open(sealed *kgo.Record) (count record.RejectionCount, err error) {
	opened, err := c.Keys.Open(sealed)
	if err != nil {
		return count, err
	}
	if opened.Kind != record.Rejection || json.Unmarshal(opened.Body, &count) != nil {
		return count, errors.New("it is not a count of rejected requests")
	}
	return count, nil
}

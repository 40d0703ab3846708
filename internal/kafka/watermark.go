package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// DeliveryGroup returns the consumer group that holds a destination's low watermark. It never has a member.
func (c *Cluster) DeliveryGroup(destination string) string {
	return c.settings.TopicPrefix + "tillwire-delivery-" + destination
}

// Watermark returns the cursor below which a destination is owed nothing, and false if Kafka does not know the destination.
func (c *Cluster) Watermark(ctx context.Context, destination string) (Cursor, bool, error) {
	group := c.DeliveryGroup(destination)
	fetched, err := c.admin.FetchOffsets(ctx, group)
	if err = errors.Join(err, fetched.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return Cursor{}, false, fmt.Errorf("fetch the offsets of group %s: %w", group, err)
	}
	mark := Cursor{Positions: map[int32]Position{}}
	for partition, offset := range fetched[c.Status] {
		if offset.At >= 0 {
			topicID, stamp, _ := strings.Cut(offset.Metadata, " ")
			lastMilli, _ := strconv.ParseInt(stamp, 10, 64) // 0 means unknown
			mark.TopicID, mark.Positions[partition] = topicID, Position{Next: offset.At, LastMilli: lastMilli}
		}
	}
	return mark, len(mark.Positions) > 0, nil
}

// CommitWatermark stores a destination's low watermark where it outlasts the database.
func (c *Cluster) CommitWatermark(ctx context.Context, destination string, mark Cursor) error {
	group, offsets := c.DeliveryGroup(destination), kadm.Offsets{}
	for partition, position := range mark.Positions {
		metadata := fmt.Sprintf("%s %d", mark.TopicID, position.LastMilli)
		offsets.Add(kadm.Offset{Topic: c.Status, Partition: partition, At: position.Next, LeaderEpoch: -1, Metadata: metadata})
	}
	if err := c.admin.CommitAllOffsets(ctx, group, offsets); err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", group, err)
	}
	return nil
}

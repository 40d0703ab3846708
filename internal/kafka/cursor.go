package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// A Cursor is a place in the status topic. It holds all that is needed to notice that records were lost since.
type Cursor struct {
	TopicID string
	// Positions lacks a partition that was added later, which is read from offset 0.
	Positions map[int32]Position
}

// A Position is a place in one partition.
type Position struct {
	Next int64
	// LastMilli is the timestamp of the record before Next, or 0 if that is unknown. After a truncation new records
	// take the offsets of the lost ones, and only their timestamps tell them apart.
	LastMilli int64
	// LastEpoch is that record's leader epoch, which shows a broker that no longer leads the partition.
	LastEpoch int32
}

// After returns the position that follows a record.
func After(record *kgo.Record) Position {
	return Position{Next: record.Offset + 1, LastMilli: record.Timestamp.UnixMilli(), LastEpoch: record.LeaderEpoch}
}

// Clone returns a cursor that can be moved by itself.
func (c Cursor) Clone() Cursor {
	positions := make(map[int32]Position, len(c.Positions))
	maps.Copy(positions, c.Positions)
	return Cursor{c.TopicID, positions}
}

// Start returns the cursor before the log's oldest records.
func (l Log) Start() Cursor { return l.cursor(func(span Span) int64 { return span.Start }) }

// End returns the cursor after the log's newest records.
func (l Log) End() Cursor { return l.cursor(func(span Span) int64 { return span.End }) }

func (l Log) cursor(at func(Span) int64) Cursor {
	cursor := Cursor{l.TopicID, make(map[int32]Position, len(l.Partitions))}
	for partition, span := range l.Partitions {
		cursor.Positions[partition] = Position{Next: at(span)}
	}
	return cursor
}

// Unread counts the log's records after a cursor.
func (l Log) Unread(from Cursor) (records int64) {
	if l.isNewTo(from) {
		from = Cursor{}
	}
	for partition, span := range l.Partitions {
		records += max(span.End-max(from.Positions[partition].Next, span.Start), 0)
	}
	return records
}

// isNewTo reports whether the cursor is of another topic. Brokers that give no ids cannot tell.
func (l Log) isNewTo(cursor Cursor) bool {
	const noID = "AAAAAAAAAAAAAAAAAAAAAA=="
	return l.TopicID != cursor.TopicID && l.TopicID != noID && cursor.TopicID != noID
}

// endsAt reports whether a read from the cursor would find neither a record nor a gap.
func (l Log) endsAt(cursor Cursor) bool {
	for partition, span := range l.Partitions {
		if cursor.Positions[partition].Next != span.End {
			return false
		}
	}
	return !l.isNewTo(cursor)
}

// A GapError means that the status topic no longer has all that followed a cursor.
type GapError struct {
	Cause string
	// Resume is a cursor before all that the topic does have of it.
	Resume Cursor
}

func (e *GapError) Error() string { return e.Cause }

// findGap returns a [GapError] if the log's id or offsets show one.
func (c *Cluster) findGap(ctx context.Context, log Log, from Cursor) error {
	if log.isNewTo(from) {
		return &GapError{c.Status + " was deleted and created again", log.Start()}
	}
	var expired []int32
	resume := from.Clone()
	for _, partition := range log.sortedPartitions() {
		switch next, span := from.Positions[partition].Next, log.Partitions[partition]; {
		case next > span.End:
			// A new leader may report an older end for a moment, and a deposed one for long. Only a fetch proves a loss.
			_, _, err := c.fetch(ctx, log, partition, next, from.Positions[partition].LastEpoch)
			if errors.Is(err, kerr.OffsetOutOfRange) {
				return c.truncated(ctx, log, from, partition)
			} else if err != nil && !errors.Is(err, errNothingFetched) {
				return fmt.Errorf("read partition %d of %s: %w", partition, c.Status, err)
			}
		case next < span.Start:
			expired, resume.Positions[partition] = append(expired, partition), Position{Next: span.Start}
		}
	}
	if len(expired) > 0 {
		return &GapError{fmt.Sprintf("%s has deleted unread records of the partitions %v", c.Status, expired), resume}
	}
	return nil
}

// truncated returns the [GapError] of a partition that has lost its end. Nothing shows at which offset the loss began,
// but what replaced the lost records was written after them.
func (c *Cluster) truncated(ctx context.Context, log Log, from Cursor, partition int32) error {
	const clockMargin = time.Minute
	last := from.Positions[partition]
	offsets, err := c.StatusOffsetsSince(ctx, time.UnixMilli(last.LastMilli).Add(-clockMargin))
	if err != nil {
		return err
	}
	resume, span := from.Clone(), log.Partitions[partition]
	resume.Positions[partition] = Position{Next: min(max(offsets[partition], span.Start), span.End, last.Next)}
	return &GapError{fmt.Sprintf("the brokers have lost records of partition %d of %s, around offset %d", partition, c.Status, last.Next), resume}
}

// StampedEnd returns [Log.End] with the timestamp of each partition's last record, so that a truncation shows even before
// the first read. The cursor is good after an error too, but lacks some timestamps.
func (c *Cluster) StampedEnd(ctx context.Context, log Log) (Cursor, error) {
	end := log.End()
	var problem error
	for partition, span := range log.Partitions {
		if span.End <= span.Start {
			continue
		}
		if records, _, err := c.fetch(ctx, log, partition, span.End-1, -1); err != nil {
			problem = fmt.Errorf("read partition %d of %s: %w", partition, c.Status, err)
		} else if len(records) > 0 && records[0].Offset == span.End-1 {
			end.Positions[partition] = After(records[0])
		}
	}
	return end, problem
}

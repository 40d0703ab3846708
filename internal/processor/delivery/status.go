package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

// A Status is how far behind a destination is.
type Status struct {
	store.Destination
	State State
	// Backlog counts the status topic's records after the destination's position.
	Backlog int64
	// Oldest is when the oldest undelivered event was published, or zero if there is none.
	Oldest time.Time
}

// Statuses measures the configured destinations. It asks only the two servers, so it also shows a destination that no
// processor holds. It reads Kafka first: with no backlog and no waiting event, all that was published before the
// call is delivered.
func (s *Service) Statuses(ctx context.Context) ([]Status, error) {
	if len(s.Destinations) == 0 {
		return nil, nil
	}
	log, err := s.Cluster.StatusLog(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := s.Store.Destinations(ctx, s.Destinations.Names())
	statuses := make([]Status, len(stored))
	for i, d := range stored {
		cursor := fromStore(d.Cursor)
		status := Status{Destination: d, State: cmp.Or(State(d.State), Stopped), Backlog: log.Unread(cursor), Oldest: d.Oldest}
		if status.Backlog > 0 {
			if unread := s.oldestUnread(ctx, cursor, d.AddedAt); d.Oldest.IsZero() || unread.Before(d.Oldest) {
				status.Oldest = unread
			}
		}
		statuses[i] = status
	}
	return statuses, err
}

// oldestUnread returns the time of the first record after a cursor. If that cannot be read, neither can it be delivered,
// so the age must still rise: it then goes by the last record that was read.
func (s *Service) oldestUnread(ctx context.Context, cursor kafka.Cursor, addedAt time.Time) time.Time {
	if records, _, err := s.Cluster.StatusAfter(ctx, cursor, 1); err == nil && len(records) > 0 {
		return records[0].Timestamp
	}
	since := addedAt.UnixMilli()
	for _, position := range cursor.Positions {
		since = max(since, position.LastMilli)
	}
	return time.UnixMilli(since)
}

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
	statuses, err := s.StoredStatuses(ctx)
	for i := range statuses {
		status := &statuses[i]
		cursor := fromStore(status.Cursor)
		if status.Backlog = log.Unread(cursor); status.Backlog > 0 {
			if unread := s.oldestUnread(ctx, cursor, status.AddedAt); status.Oldest.IsZero() || unread.Before(status.Oldest) {
				status.Oldest = unread
			}
		}
	}
	return statuses, err
}

// StoredStatuses is [Service.Statuses] without the status topic, and so without any backlog.
func (s *Service) StoredStatuses(ctx context.Context) ([]Status, error) {
	stored, err := s.Store.Destinations(ctx, s.Destinations.Names())
	statuses := make([]Status, len(stored))
	for i, d := range stored {
		statuses[i] = Status{Destination: d, State: cmp.Or(State(d.State), Stopped), Oldest: d.Oldest}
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

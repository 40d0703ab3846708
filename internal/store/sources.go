package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
)

// A StoredSource is a source that has stored events, with the endpoint and the time of the latest that was found.
type StoredSource struct {
	Source, Endpoint string
	LastAt           time.Time
}

// No index of events begins with the source, and one would cost every insert. So this looks through events_by_time at
// the oldest events, the newest, and those up to each endpoint's last.
const sampledEvents = `
	(SELECT source, endpoint, received_at FROM events ORDER BY received_at LIMIT 1000)
	UNION ALL (SELECT source, endpoint, received_at FROM events ORDER BY received_at DESC LIMIT 10000)
	UNION ALL SELECT e.* FROM last_events l, LATERAL (
		SELECT source, endpoint, received_at FROM events WHERE received_at <= l.received_at ORDER BY received_at DESC LIMIT 1000) e`

const rememberedSources = ` UNION ALL SELECT source, endpoint, last_at FROM sources WHERE last_at >= (SELECT min(received_at) FROM events)`

// StoredSources lists the providers' sources that have stored events of an endpoint, which imported ones are not.
// Its cost does not grow with the table.
func (s *Store) StoredSources(ctx context.Context) ([]StoredSource, error) {
	list := func(from string) ([]StoredSource, error) {
		rows, _ := s.pool.Query(ctx, `
			SELECT DISTINCT ON (source) source, endpoint, received_at FROM (`+from+`) found
			WHERE source <> $1 AND endpoint <> '' ORDER BY source, received_at DESC`, event.LocalSource)
		return collect(rows, "list the sources", pgx.RowToStructByPos[StoredSource])
	}
	sources, err := list(sampledEvents + rememberedSources)
	if hasCode(err, noSuchTable) { // `tillwire check` runs before an upgrade's migrations
		return list(sampledEvents)
	}
	return sources, err
}

// RememberSources keeps sources in [Store.StoredSources] until their events are pruned, however many others follow.
func (s *Store) RememberSources(ctx context.Context, sources []StoredSource) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO sources (source, endpoint, last_at) SELECT * FROM unnest($1::text[], $2::text[], $3::timestamptz[])
		ON CONFLICT (source) DO UPDATE SET (endpoint, last_at) = (excluded.endpoint, excluded.last_at)`,
		column(sources, func(s StoredSource) string { return s.Source }),
		column(sources, func(s StoredSource) string { return s.Endpoint }),
		column(sources, func(s StoredSource) time.Time { return s.LastAt }))
	if err != nil {
		return fmt.Errorf("remember the sources: %w", err)
	}
	return nil
}

package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

const actionsListed = 10

// A StatusPosition is a place in one partition of the status topic.
type StatusPosition struct {
	Next      int64 `json:"next"`
	LastMilli int64 `json:"last_ms"` // the timestamp of the record before it, or 0
	LastEpoch int32 `json:"last_epoch"`
}

// A StatusCursor is a place in the status topic.
type StatusCursor struct {
	TopicID   string
	Positions map[int32]StatusPosition
}

// AddDestination stores a destination, unless it is known.
func (s *Store) AddDestination(ctx context.Context, name string, end StatusCursor) error {
	_, err := s.pool.Exec(ctx, `INSERT INTO destinations (name, topic_id, positions) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		name, end.TopicID, end.Positions)
	if err != nil {
		return fmt.Errorf("add destination %s: %w", name, err)
	}
	return nil
}

// A Claim is one processor's right to deliver to a destination.
type Claim struct {
	Destination, Holder string
	Term                time.Duration
	LastState           string // as the holder before left it
	revision            int64
}

// Claimed is where the last holder left a destination.
type Claimed struct {
	Cursor  StatusCursor
	Started bool
}

// ErrHeld means that another processor delivers to the destination.
var ErrHeld = errors.New("another processor holds the destination")

// ClaimDestination takes a destination that is free, or the holder's own. It returns [ErrHeld] or [ErrNotFound] otherwise.
func (s *Store) ClaimDestination(ctx context.Context, claim *Claim) (found Claimed, err error) {
	err = s.pool.QueryRow(ctx, `
		UPDATE destinations SET (holder, held_until, revision) = ($2, now() + make_interval(secs => $3), revision + 1)
		WHERE name = (SELECT name FROM destinations WHERE name = $1 AND (holder = $2 OR held_until < now()) FOR UPDATE SKIP LOCKED)
		RETURNING revision, state, topic_id, positions, started`, claim.Destination, claim.Holder, claim.Term.Seconds(),
	).Scan(&claim.revision, &claim.LastState, &found.Cursor.TopicID, &found.Cursor.Positions, &found.Started)
	var exists bool
	if errors.Is(err, pgx.ErrNoRows) {
		if err = s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM destinations WHERE name = $1)`, claim.Destination).Scan(&exists); err == nil {
			err = ErrNotFound
		}
	}
	if exists {
		return found, ErrHeld
	} else if err != nil {
		return found, fmt.Errorf("claim destination %s: %w", claim.Destination, err)
	}
	return found, nil
}

// DeliveryWatermark returns the cursor below which a destination is owed nothing, not even a waiting event.
func (s *Store) DeliveryWatermark(ctx context.Context, name string) (mark StatusCursor, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT topic_id, (
			SELECT jsonb_object_agg(p.key, CASE WHEN oldest."offset" < (p.value->>'next')::bigint
				THEN jsonb_build_object('next', oldest."offset", 'last_ms', oldest.before_ms) ELSE p.value END)
			FROM jsonb_each(positions) p LEFT JOIN LATERAL (
				SELECT "offset", before_ms FROM deliveries WHERE destination = d.name AND partition = p.key::integer
				ORDER BY "offset" LIMIT 1) oldest ON true)
		FROM destinations d WHERE name = $1 AND started`, name).Scan(&mark.TopicID, &mark.Positions)
	if errors.Is(err, pgx.ErrNoRows) {
		return mark, ErrNotFound
	} else if err != nil {
		return mark, fmt.Errorf("read the watermark of destination %s: %w", name, err)
	}
	return mark, nil
}

// A Destination is what the database knows of one.
type Destination struct {
	Name    string
	AddedAt time.Time
	Cursor  StatusCursor
	State   string // empty while no processor holds it
	Paused  bool
	Gap     string
	GapAt   time.Time
	Waiting int64
	Oldest  time.Time        // when the oldest waiting event was published
	Actions []DeliveryAction // the latest, newest first
}

// Destinations reads those of some destinations that are stored, by name.
func (s *Store) Destinations(ctx context.Context, names []string) (found []Destination, err error) {
	err = s.snapshot(ctx, "read destinations", func(batch *pgx.Batch) {
		eachRow(batch.Queue(`
			SELECT name, added_at, topic_id, positions, CASE WHEN started AND held_until > now() THEN state ELSE '' END, paused, gap, gap_at, waiting,
				(SELECT min(published_at) FROM deliveries WHERE destination = d.name),
				(SELECT json_agg(a ORDER BY at DESC) FROM (
					SELECT at, action, order_id AS "OrderID", event_id AS "EventID", author AS by, note
					FROM delivery_actions WHERE destination = d.name ORDER BY at DESC LIMIT $2) a)
			FROM destinations d WHERE name = ANY($1) ORDER BY name`, names, actionsListed,
		), appendTo(&found, func(row pgx.Row) (d Destination, err error) {
			err = row.Scan(&d.Name, &d.AddedAt, &d.Cursor.TopicID, &d.Cursor.Positions, &d.State, &d.Paused, &d.Gap,
				(*zeronull.Timestamptz)(&d.GapAt), &d.Waiting, (*zeronull.Timestamptz)(&d.Oldest), &d.Actions)
			return d, err
		}))
	})
	return found, err
}

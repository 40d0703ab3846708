package store

import (
	"context"
	"fmt"
	"time"
)

// A Prunable is a kind of row that is kept only for a time.
type Prunable struct{ Table, timeColumn string }

// The kinds of row that are pruned. An open review has no time of closing, so it is never among them.
var (
	DedupRecords  = Prunable{"events", "received_at"}
	Rejections    = Prunable{"rejections", "last_at"}
	ClosedReviews = Prunable{"reviews", "closed_at"}
)

// Prune deletes up to limit of the oldest rows before a time, and returns how many. It skips locked rows.
func (s *Store) Prune(ctx context.Context, rows Prunable, before time.Time, limit int) (int64, error) {
	result, err := s.pool.Exec(ctx, fmt.Sprintf(`
		DELETE FROM %[1]s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %[2]s < $1 ORDER BY %[2]s LIMIT $2 FOR UPDATE SKIP LOCKED))`,
		rows.Table, rows.timeColumn), before, limit)
	if err != nil {
		return 0, fmt.Errorf("prune %s: %w", rows.Table, err)
	}
	return result.RowsAffected(), nil
}

package store

import (
	"context"
	"fmt"
	"time"
)

// QuarantinedSince counts the records that were quarantined after a time, and that no replay has recovered.
func (s *Store) QuarantinedSince(ctx context.Context, since time.Time) (count int64, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM rejections WHERE last_at > $1 AND partition IS NOT NULL`, since).Scan(&count)
	if err != nil {
		return 0, fmt.Errorf("count the quarantine: %w", err)
	}
	return count, nil
}

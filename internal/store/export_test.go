package store

import "context"

// PreparedOnANewConnection counts the prepared statements of a connection that has run one query.
func (s *Store) PreparedOnANewConnection(ctx context.Context) (count int, err error) {
	s.pool.Reset()
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM pg_prepared_statements`).Scan(&count)
	return count, err
}

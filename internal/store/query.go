package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// snapshot runs the statements that fill queues on one snapshot, in one round trip.
func (s *Store) snapshot(ctx context.Context, step string, fill func(*pgx.Batch)) error {
	batch := &pgx.Batch{}
	batch.Queue(readOnly.begin)
	batch.Queue(transactionSettings)
	fill(batch)
	batch.Queue(`COMMIT`)
	if err := s.pool.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return nil
}

// eachRow calls read for each row of a queued statement's answer.
func eachRow(query *pgx.QueuedQuery, read func(pgx.Row) error) {
	query.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := read(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}

func appendTo[Row any](rows *[]Row, scan func(pgx.Row) (Row, error)) func(pgx.Row) error {
	return func(row pgx.Row) error {
		scanned, err := scan(row)
		*rows = append(*rows, scanned)
		return err
	}
}

// collect reads all rows. The error of a failed query comes out here too.
func collect[Row any](rows pgx.Rows, step string, scan pgx.RowToFunc[Row]) ([]Row, error) {
	all, err := pgx.CollectRows(rows, scan)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", step, err)
	}
	return all, nil
}

// column picks one field from each row, for the arrays that set-based statements take.
func column[Row, Field any](rows []Row, field func(Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i, row := range rows {
		fields[i] = field(row)
	}
	return fields
}

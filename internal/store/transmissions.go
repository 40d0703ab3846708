package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/core/event"
)

// ClaimTransmissions stores the transmissions whose ids are new, and returns those whose id is stored with another body.
// Of two new ones with the same id, the first is stored.
func (s *Store) ClaimTransmissions(ctx context.Context, all []event.Transmission) (reused []event.Transmission, err error) {
	err = s.write(ctx, func(tx *Tx) error {
		tx.queue.Queue(`
			INSERT INTO transmissions SELECT DISTINCT ON (source, id) source, id, body_sha256
			FROM `+givenTransmissions+` ORDER BY source, id, position ON CONFLICT DO NOTHING`, transmissionColumns(all)...)
		queueReused(tx.queue, all, &reused)
		return nil
	})
	return reused, err
}

// ReusedTransmissions is [Store.ClaimTransmissions] without the storing.
func (s *Store) ReusedTransmissions(ctx context.Context, all []event.Transmission) (reused []event.Transmission, err error) {
	err = s.snapshot(ctx, "read transmissions", func(batch *pgx.Batch) { queueReused(batch, all, &reused) })
	return reused, err
}

const givenTransmissions = `unnest($1::text[], $2::text[], $3::bytea[]) WITH ORDINALITY AS given(source, id, body_sha256, position)`

func transmissionColumns(all []event.Transmission) []any {
	return []any{
		column(all, func(t event.Transmission) string { return t.Source }),
		column(all, func(t event.Transmission) string { return t.ID }),
		column(all, func(t event.Transmission) []byte { return slices.Clone(t.BodySHA256[:]) }),
	}
}

func queueReused(batch *pgx.Batch, all []event.Transmission, reused *[]event.Transmission) {
	*reused = nil
	eachRow(batch.Queue(`
		SELECT position FROM `+givenTransmissions+`
		WHERE body_sha256 <> (SELECT body_sha256 FROM transmissions t WHERE (t.source, t.id) = (given.source, given.id))`, transmissionColumns(all)...,
	), func(row pgx.Row) error {
		var position int
		if err := row.Scan(&position); err != nil {
			return err
		}
		*reused = append(*reused, all[position-1])
		return nil
	})
}

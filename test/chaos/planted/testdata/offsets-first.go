package engine

import (
	"context"

	"github.com/tillwire/tillwire/internal/store"
)

// Apply commits a batch's offsets, and only then its effects.
func (e *Engine) Apply(ctx context.Context, batch Batch) (Result, error) {
	if err := e.store.Transact(ctx, func(tx *store.Tx) error {
		tx.Advance(batch.Advances)
		return nil
	}); err != nil {
		return Result{}, err
	}
	batch.Advances = nil
	return e.soundApply(ctx, batch)
}

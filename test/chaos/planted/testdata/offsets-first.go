package ledger

import "context"

// Apply commits a batch's offsets, and only then its effects.
func (l *Ledger) Apply(ctx context.Context, batch Batch) (Result, error) {
	if _, err := l.soundApply(ctx, Batch{Advances: batch.Advances}); err != nil {
		return Result{}, err
	}
	batch.Advances = nil
	return l.soundApply(ctx, batch)
}

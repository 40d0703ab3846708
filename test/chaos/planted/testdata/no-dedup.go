package engine

import (
	"context"
	"crypto/rand"
)

// Apply takes every webhook for a new one.
func (e *Engine) Apply(ctx context.Context, batch Batch) (Result, error) {
	for i := range batch.Events {
		if !batch.Events[i].Local {
			batch.Events[i].ID = rand.Text()
		}
	}
	return e.soundApply(ctx, batch)
}

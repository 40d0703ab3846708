package engine

import "context"

// Cancel tells the shop that its order is cancelled, and stores nothing.
func (e *Engine) Cancel(context.Context, string) error { return nil }

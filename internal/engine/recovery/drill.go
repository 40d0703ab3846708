package recovery

import (
	"context"
	"crypto/rand"

	"github.com/tillwire/tillwire/internal/engine"
)

// Finish ends a catch-up whose target has been reached. Unlike [Watcher.Run] it does not read the group's offsets
// again, which a copy of the database would trail for as long as the live processors work. It only reads Kafka.
func (w Watcher) Finish(ctx context.Context, eng *engine.Engine) error {
	state, err := w.Store.StatusTopic(ctx)
	if err == nil && state.Due {
		err = w.readBack(ctx, eng, state, rand.Text())
	}
	if err != nil {
		return err
	}
	return w.finishCatchUp(ctx, eng)
}

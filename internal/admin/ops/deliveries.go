package ops

import (
	"context"

	"github.com/tillwire/tillwire/internal/store"
)

// ActOnDestination retries, skips, pauses, resumes or acknowledges, and returns how many waiting events that changed.
// The database records who did it. So does the log, which a restore does not take back.
func (s Service) ActOnDestination(ctx context.Context, name string, action store.DeliveryAction) (events int64, err error) {
	if events, err = s.Store.ActOnDestination(ctx, name, action); err != nil {
		return 0, err
	}
	s.Log.Warn("an operator acted on a destination", "destination", name, "action", action.Action,
		"order", action.OrderID, "event", action.EventID, "events", events, "by", action.By)
	return events, nil
}

package ops

import (
	"context"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// Acknowledge ends the warnings about some quarantined records, and returns how many it marked. The database records
// who did it. So does the log, which a restore does not take back.
func (s Service) Acknowledge(ctx context.Context, filter store.QuarantineFilter, author order.Author) (int64, error) {
	records, err := s.Store.Acknowledge(ctx, filter, store.Acknowledgement{By: author.By, Note: author.Note})
	if records > 0 {
		s.Log.Warn("an operator acknowledged quarantined records", "records", records, "reason", filter.Reason, "by", author.By)
	}
	return records, err
}

package synccall

import (
	"context"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/retry"
)

const (
	sweepInterval = 2 * time.Second
	sweepSize     = 1000
	sweepTimeout  = time.Minute
)

// RunExpiry ends the transactions that are past their expiry, until ctx ends. Any number of processes may
// sweep: the second to lock a transaction finds it ended.
func (d *Service) RunExpiry(ctx context.Context, log *slog.Logger) {
	retry.Every(ctx, log.With("endpoint", d.name), "end expired transactions", sweepInterval, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
		defer cancel()
		payments, err := d.Store.ExpiredProviderTxns(ctx, d.source, time.Now(), sweepSize)
		if err != nil {
			return err
		}
		for _, payment := range payments {
			// Nobody waits for an answer, so the outbox's copy is soon enough.
			if _, err := d.commit(ctx, payment, "", d.dialogue.Expire); err != nil {
				return err
			}
		}
		return nil
	})
}

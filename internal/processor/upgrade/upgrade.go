// Package upgrade rewrites the rows that an earlier version wrote, in the background, so that no migration has
// to lock a large table while it does.
package upgrade

import (
	"context"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval    = time.Minute // a process of the earlier version may still be writing
	stepTimeout = 30 * time.Second
	batchSize   = 1000
)

// Run fills in the totals and the opening movements of the payments that lack them, until ctx ends.
func Run(ctx context.Context, db *store.Store, log *slog.Logger) {
	retry.Every(ctx, log, "fill in payment totals", interval, func(ctx context.Context) error {
		for total := 0; ; {
			stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
			filled, err := db.OpenMovements(stepCtx, batchSize)
			cancel()
			if err != nil {
				return err
			}
			total += filled
			if filled < batchSize {
				if total > 0 {
					log.Info("filled in payment totals", "payments", total)
				}
				return nil
			}
		}
	})
}

// Package sums keeps the stored sums of the money record close behind its movements. A report is right however far
// behind they are, and only slower.
package sums

import (
	"context"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	interval    = 5 * time.Second
	stepTimeout = 30 * time.Second
	batchSize   = 200_000
)

// Run adds to the sums until ctx ends. Any number may run.
func Run(ctx context.Context, db *store.Store, log *slog.Logger) {
	retry.Every(ctx, log, "sum the movements", interval, func(ctx context.Context) error {
		for {
			stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
			more, err := db.StoreMovementSums(stepCtx, batchSize)
			cancel()
			if err != nil || !more {
				return err
			}
		}
	})
}

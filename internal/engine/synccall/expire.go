package synccall

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	expiryInterval = 2 * time.Second
	expiryBatch    = 1000
	expiryTimeout  = time.Minute
	// One whose row is locked waits for the next round, so that it does not hold up the later ones.
	expiryLockTimeout = 250 * time.Millisecond
)

// RunExpiry ends the provider transactions that are past their expiry, until ctx ends. Any number of processes
// may run it: the second to lock one finds it ended.
func (s *Service) RunExpiry(ctx context.Context, log *slog.Logger) {
	if s.endpoint.Sync.Expire == nil {
		return
	}
	retry.Every(ctx, log.With("endpoint", s.endpoint.Name), "end expired transactions", expiryInterval, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, expiryTimeout)
		defer cancel()
		ids, err := s.Store.ExpiredProviderTxns(ctx, s.endpoint.Source, time.Now(), expiryBatch)
		if err != nil {
			return err
		}
		var failure error // of the first that cannot be ended, which must not hold up the later ones
		for _, id := range ids {
			// Nobody waits for an answer, so the outbox's copy is soon enough.
			_, err := s.commit(store.WithTimeouts(ctx, store.Timeouts{Lock: expiryLockTimeout}), id, "", s.endpoint.Sync.Expire)
			if errors.Is(err, engine.ErrRecovering) || ctx.Err() != nil {
				return err
			}
			failure = cmp.Or(failure, err)
		}
		return failure
	})
}

// Package retry keeps work going through outages of the database or the broker, and logs each failure.
package retry

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Permanent marks an error that [Until] should return instead of retrying.
func Permanent(err error) error { return backoff.Permanent(err) }

// Until calls step, with exponential backoff, until it succeeds, returns a [Permanent] error, or ctx ends.
func Until(ctx context.Context, log *slog.Logger, what string, step func(context.Context) error) error {
	const longestPause = 3 * time.Second
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, longestPause
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		started := time.Now()
		err := step(ctx)
		if time.Since(started) > longestPause { // it worked for a while, or has waited enough by itself
			pauses.Reset()
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, pause time.Duration) {
		log.Warn("cannot "+what+"; will try again", "error", err, "in", pause.Round(time.Millisecond).String())
	}))
	return err
}

// Every calls step now and then at each interval, until ctx ends.
func Every(ctx context.Context, log *slog.Logger, what string, interval time.Duration, step func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if err := step(ctx); err != nil && ctx.Err() == nil {
			log.Warn("cannot "+what+"; will try again", "error", err, "in", interval.String())
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Package poll waits for a condition by checking it again and again.
package poll

import (
	"context"
	"fmt"
	"time"
)

// A Policy says how often to check, and for how long.
type Policy struct{ Interval, Limit time.Duration }

// Default suits a test. Its limit is far above what a slow machine needs, and only ends a test that has failed.
var Default = Policy{Interval: 10 * time.Millisecond, Limit: 90 * time.Second}

// Until waits for a check to pass. If the limit passes or ctx ends first, the error has the check's last complaint.
func (p Policy) Until(ctx context.Context, what string, check func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, p.Limit, fmt.Errorf("%s has passed", p.Limit))
	defer cancel()
	for ticks := time.Tick(p.Interval); ; {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return fmt.Errorf("gave up waiting until %s (%w): %w", what, context.Cause(ctx), err)
		}
	}
}

// Require makes a check of a condition: it returns an error unless the condition holds.
func Require(holds bool, format string, values ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, values...)
}

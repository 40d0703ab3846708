package store

import (
	"context"
	"strconv"
	"time"
)

// Timeouts shorten a transaction's waits. One that is zero keeps its default.
type Timeouts struct{ Lock, Statement time.Duration }

type timeoutsKey struct{}

// WithTimeouts returns a context whose transactions have other timeouts. Unlike the context's deadline, they are
// PostgreSQL's own: the connection survives them, and the error says whether a lock was the cause.
func WithTimeouts(ctx context.Context, timeouts Timeouts) context.Context {
	return context.WithValue(ctx, timeoutsKey{}, timeouts)
}

func (tx *Tx) queueTimeouts(ctx context.Context) {
	timeouts, _ := ctx.Value(timeoutsKey{}).(Timeouts)
	set := func(name string, timeout time.Duration) {
		if timeout > 0 {
			tx.queue.Queue(`SELECT set_config($1, $2, true)`, name, strconv.FormatInt(timeout.Milliseconds(), 10))
		}
	}
	set("lock_timeout", timeouts.Lock)
	set("statement_timeout", timeouts.Statement)
}

// HasTimeouts reports whether a context is from [WithTimeouts].
func HasTimeouts(ctx context.Context) bool { return ctx.Value(timeoutsKey{}) != nil }

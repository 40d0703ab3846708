package assert

import (
	"context"
	"testing"

	"github.com/tillwire/tillwire/internal/local/poll"
)

// Eventually waits for a condition, and ends the test if it does not come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // so that a cleanup can wait too
	Must(t, poll.Default.Until(ctx, what, func() error { return poll.Require(holds(), "it is not so") }))
}

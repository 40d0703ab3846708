package assert

import (
	"testing"
	"time"
)

// Eventually waits for a condition. The limit is far above what a slow machine needs; it only ends a test
// that has failed.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll, limit := time.NewTicker(10*time.Millisecond), time.After(90*time.Second)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
		case <-limit:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

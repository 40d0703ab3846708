package testenv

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

// Equal fails the test, and goes on, unless two values are equal.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Must ends the test if there was an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

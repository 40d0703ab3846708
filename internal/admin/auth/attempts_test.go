package auth

import (
	"errors"
	"strconv"
	"testing"
	"time"

	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestFailuresAreLimitedForEachSenderAndOnlyForATime(t *testing.T) {
	a, start := newAttempts(), time.Now()
	right, wrong := func() bool { return true }, func() bool { return false }
	for range 2 * failureBurst {
		Must(t, a.try("a", start, right))
	}
	for range failureBurst {
		True(t, "a wrong token is checked", errors.Is(a.try("a", start, wrong), ErrUnknown))
	}
	for range 100 {
		limit, _ := errors.AsType[LimitError](a.try("a", start.Add(time.Second), right))
		Equal(t, "the wait", limit.Wait.Round(time.Millisecond), failureInterval-time.Second)
	}
	Must(t, a.try("b", start, right))
	Must(t, a.try("a", start.Add(failureInterval), right))

	for i := range 2 * maxSenders {
		True(t, "a new sender is checked", errors.Is(a.try(strconv.Itoa(i), start, wrong), ErrUnknown))
	}
	Equal(t, "senders in memory", a.buckets.Len(), maxSenders)
}

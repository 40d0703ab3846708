package auth

import (
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

const (
	failureBurst    = 10
	failureInterval = 5 * time.Second
	maxSenders      = 10_000
)

// A LimitError means that a token was not checked, because its sender has failed too often.
type LimitError struct{ Wait time.Duration }

func (e LimitError) Error() string {
	return fmt.Sprintf("too many failed sign-ins; the next is checked in %s", e.Wait)
}

// attempts limits each sender's failures. An attempt that it refuses does not count, so no wait is ever extended.
type attempts struct {
	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

func newAttempts() *attempts {
	buckets, _ := simplelru.NewLRU[string, *rate.Limiter](maxSenders, nil) // fails only for a size below 1
	return &attempts{buckets: buckets}
}

// try runs check unless the sender is over its limit. It returns nil, [ErrUnknown] or a [LimitError].
func (a *attempts) try(sender string, now time.Time, check func() bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	bucket, known := a.buckets.Get(sender)
	if !known {
		bucket = rate.NewLimiter(rate.Every(failureInterval), failureBurst)
	}
	if lacking := 1 - bucket.TokensAt(now); lacking > 0 {
		return LimitError{time.Duration(lacking * float64(failureInterval))}
	}
	if check() {
		return nil
	}
	bucket.AllowN(now, 1)
	a.buckets.Add(sender, bucket)
	return ErrUnknown
}

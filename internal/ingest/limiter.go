package ingest

import (
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

const maxAddresses = 50_000

// A rejectionLimiter counts rejected requests against their address.
//
// An address over its limit still has each signature checked, and only its rejections turn into 429. Behind
// a proxy or a NAT a forger shares its address with the provider, and a check that came first would let
// the one lock out the other.
type rejectionLimiter struct {
	buckets *lru.Cache[netip.Prefix, *rate.Limiter]
	refill  rate.Limit
	burst   int
}

func newRejectionLimiter(limits config.Ingest) *rejectionLimiter {
	buckets, _ := lru.New[netip.Prefix, *rate.Limiter](maxAddresses) // fails only for a size below 1
	return &rejectionLimiter{buckets: buckets, refill: rate.Limit(limits.RefusalRate), burst: limits.RefusalBurst}
}

// count counts one rejection. If that is over the limit, it returns how long until one more would not be.
func (l *rejectionLimiter) count(from netip.Addr, now time.Time) (wait time.Duration) {
	bucket, known := l.buckets.Get(provider.Network(from))
	if !known {
		bucket = rate.NewLimiter(l.refill, l.burst)
		if earlier, raced, _ := l.buckets.PeekOrAdd(provider.Network(from), bucket); raced {
			bucket = earlier
		}
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return time.Duration(float64(time.Second) / float64(l.refill))
}

// suspect reports whether an address has used up half of its allowance or more.
func (l *rejectionLimiter) suspect(from netip.Addr, now time.Time) bool {
	bucket, known := l.buckets.Peek(provider.Network(from))
	return known && bucket.TokensAt(now) < float64(l.burst)/2
}

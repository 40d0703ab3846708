package ingest

import (
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
)

const maxOffenders = 50_000

// offenders counts refused requests against their address.
//
// An address over its limit still has each signature checked, and only its refusals turn into 429. Behind
// a proxy or a NAT a forger shares its address with the provider, and a check that came first would let
// the one lock out the other.
type offenders struct {
	buckets *lru.Cache[netip.Prefix, *rate.Limiter]
	refill  rate.Limit
	burst   int
}

func newOffenders(limits config.Ingest) *offenders {
	buckets, _ := lru.New[netip.Prefix, *rate.Limiter](maxOffenders) // fails only for a size below 1
	return &offenders{buckets: buckets, refill: rate.Limit(limits.RefusalRate), burst: limits.RefusalBurst}
}

// count counts one refusal. If that is over the limit, it returns how long until one more would not be.
func (o *offenders) count(from netip.Addr, now time.Time) (wait time.Duration) {
	bucket, known := o.buckets.Get(network(from))
	if !known {
		bucket = rate.NewLimiter(o.refill, o.burst)
		if earlier, raced, _ := o.buckets.PeekOrAdd(network(from), bucket); raced {
			bucket = earlier
		}
	}
	if bucket.AllowN(now, 1) {
		return 0
	}
	return time.Duration(float64(time.Second) / float64(o.refill))
}

// suspect reports whether an address has used up half of its allowance or more.
func (o *offenders) suspect(from netip.Addr, now time.Time) bool {
	bucket, known := o.buckets.Peek(network(from))
	return known && bucket.TokensAt(now) < float64(o.burst)/2
}

// network treats an IPv6 /64 as one address, since one host commonly has all of it.
func network(addr netip.Addr) netip.Prefix {
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64)) // fails only for more bits than the address has
	return prefix
}

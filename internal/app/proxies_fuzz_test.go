package app

import (
	"net/netip"
	"testing"

	. "github.com/tillwire/tillwire/test/harness/assert"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

func FuzzForwardedFor(f *testing.F) {
	for _, text := range append(hostile.Texts(hostile.SeedBytes), "192.0.2.1, [::1]:80", hostile.Fill(",::1", hostile.SeedBytes), hostile.Fill(",[::1]:1", hostile.SeedBytes)) {
		f.Add(text)
	}
	trusted := proxies{netip.MustParsePrefix("::1/128")}
	f.Fuzz(func(t *testing.T, header string) {
		var client netip.Addr
		hostile.Usual.Check(t, "client", len(header), func() { client = trusted.client(netip.IPv6Loopback(), []string{header}) })
		True(t, "the client has an address", client.IsValid())
	})
}

package config

import (
	"errors"
	"net/netip"
	"slices"
)

// Why a destination may not be at an address.
var (
	ErrLinkLocal = errors.New("link-local and cloud metadata addresses are never called")
	ErrNotAHost  = errors.New("the address is not that of one host")
	ErrPlainHTTP = errors.New("http is only for loopback and private addresses; use https")
)

var (
	// The metadata services of AWS (IPv6), Google Cloud (IPv6) and Alibaba Cloud. The others are link-local.
	metadataAddrs = []netip.Addr{
		netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("fd20:ce::254"), netip.MustParseAddr("100.100.100.200"),
	}
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	broadcast = netip.MustParseAddr("255.255.255.255")
)

// CheckDestinationAddr says why a destination with a URL scheme may not be at an address, or returns nil. It must be
// asked at dial time too, since what a name resolves to can change.
func CheckDestinationAddr(addr netip.Addr, scheme string) error {
	addr = addr.WithZone("").Unmap()
	target := addr
	if nat64.Contains(addr) { // a gateway forwards it to the IPv4 address in its last four bytes
		bytes := addr.As16()
		target = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	switch {
	case target.IsLinkLocalUnicast() || slices.Contains(metadataAddrs, target):
		return ErrLinkLocal
	case !target.IsValid() || target.IsUnspecified() || target.IsMulticast() || target == broadcast:
		return ErrNotAHost
	case scheme != "https" && !addr.IsLoopback() && !addr.IsPrivate():
		return ErrPlainHTTP
	default:
		return nil
	}
}

package config

import (
	"fmt"
	"net/netip"
)

// Proxies returns the networks whose X-Forwarded-For header is trusted.
func (e Env) Proxies() (trusted []netip.Prefix, err error) {
	if !e.Has(TrustedProxies) {
		return nil, nil
	}
	items, err := e.List(TrustedProxies)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		network, err := netip.ParsePrefix(item)
		if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
			network, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %q is neither an address nor a network, such as 10.0.0.0/8", TrustedProxies, item)
		}
		trusted = append(trusted, network)
	}
	return trusted, nil
}

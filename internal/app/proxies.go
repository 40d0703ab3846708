package app

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
)

// proxies are the networks whose word on a client's address is taken.
type proxies []netip.Prefix

func proxiesFromEnv(env config.Env) (trusted proxies, err error) {
	if !env.Has(config.TrustedProxies) {
		return nil, nil
	}
	items, err := env.List(config.TrustedProxies)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		network, err := netip.ParsePrefix(item)
		if addr, addrErr := netip.ParseAddr(item); addrErr == nil {
			network, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %q is neither an address nor a network, such as 10.0.0.0/8", config.TrustedProxies, item)
		}
		trusted = append(trusted, network)
	}
	return trusted, nil
}

// unwrap gives the handler requests whose RemoteAddr is the client's rather than a proxy's.
func (p proxies) unwrap(handler http.Handler) http.Handler {
	if len(p) == 0 {
		return handler
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peer, ok := parseHop(r.RemoteAddr); ok && p.trust(peer) {
			direct := *r
			direct.RemoteAddr = netip.AddrPortFrom(p.client(peer, r.Header.Values("X-Forwarded-For")), 0).String()
			r = &direct
		}
		handler.ServeHTTP(w, r)
	})
}

// client walks back from a trusted proxy to the first hop that is not one. Each proxy appends whom it heard
// from, so all to the left of that hop is the client's own claim.
func (p proxies) client(nearest netip.Addr, forwardedFor []string) netip.Addr {
	for _, text := range slices.Backward(strings.Split(strings.Join(forwardedFor, ","), ",")) {
		hop, ok := parseHop(text)
		if !ok {
			break
		}
		if nearest = hop; !p.trust(hop) {
			break
		}
	}
	return nearest
}

func (p proxies) trust(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// parseHop reads an address with or without a port, which some proxies add.
func parseHop(text string) (netip.Addr, bool) {
	text = strings.TrimSpace(text)
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text) // its address is invalid if this fails too
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), addr.IsValid()
}

// CheckProxies returns the error with which the list of trusted proxies would stop a start.
func CheckProxies(env config.Env) error {
	_, err := proxiesFromEnv(env)
	return err
}

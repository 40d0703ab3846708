package app

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// proxies are the networks whose X-Forwarded-For header is trusted.
type proxies []netip.Prefix

// unwrap gives the handler requests whose RemoteAddr is the client's rather than a proxy's.
func (p proxies) unwrap(handler http.Handler) http.Handler {
	if len(p) == 0 {
		return handler
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if peer, ok := parseHop(r.RemoteAddr); ok && p.contains(peer) {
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
		if nearest = hop; !p.contains(hop) {
			break
		}
	}
	return nearest
}

func (p proxies) contains(addr netip.Addr) bool {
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

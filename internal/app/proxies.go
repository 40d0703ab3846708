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

// client reads X-Forwarded-For from the right, and returns the first address that is not a trusted proxy. Each proxy
// appends the address of its peer, so anything further left comes from the client and may be forged.
func (p proxies) client(nearest netip.Addr, forwardedFor []string) netip.Addr {
	for rest := strings.Join(forwardedFor, ","); rest != ""; {
		comma := strings.LastIndexByte(rest, ',')
		hop, ok := parseHop(rest[comma+1:])
		rest = rest[:max(comma, 0)]
		if !ok {
			break
		}
		nearest = hop
		if !p.contains(hop) {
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

package harness

import (
	"context"
	"net/url"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/tillwire/tillwire/internal/local/process"
)

// Proxy starts a proxy before a server. Its Stop is an outage for those who go through it, until its Start.
func Proxy(ctx context.Context, serverAddr string) (*toxiproxy.Proxy, error) {
	addr, err := process.FreeAddr(ctx)
	if err != nil {
		return nil, err
	}
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	proxy := toxiproxy.NewProxy(owner, serverAddr, addr, serverAddr)
	return proxy, proxy.Start()
}

// ProxyURL is [Proxy] for the server of a URL. It also returns the URL that goes through the proxy.
func ProxyURL(ctx context.Context, serverURL string) (*toxiproxy.Proxy, string, error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return nil, "", err
	}
	proxy, err := Proxy(ctx, address.Host)
	if err != nil {
		return nil, "", err
	}
	address.Host = proxy.Listen
	return proxy, address.String(), nil
}

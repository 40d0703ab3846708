package harness

import (
	"net/url"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/tillwire/tillwire/test/harness/assert"
)

// Proxy puts a proxy before the server of a URL, and returns the URL that goes through it. Stopping the
// proxy is an outage for those who use that URL, and for no other test.
func Proxy(t testing.TB, serverURL string) (*toxiproxy.Proxy, string) {
	t.Helper()
	address, err := url.Parse(serverURL)
	assert.Must(t, err)
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	proxy := toxiproxy.NewProxy(owner, t.Name(), "127.0.0.1:0", address.Host)
	assert.Must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	address.Host = proxy.Listen
	return proxy, address.String()
}

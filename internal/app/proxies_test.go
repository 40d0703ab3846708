package app

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/config"
)

func TestTheClientIsTheLastHopThatIsNoTrustedProxy(t *testing.T) {
	const trusted = "10.0.0.0/8, 2001:db8::1"
	for name, c := range map[string]struct{ trusted, peer, lines, want string }{
		"off by default":                  {"", "10.0.0.1:5", "192.0.2.1", "10.0.0.1:5"},
		"a header from an untrusted peer": {trusted, "192.0.2.9:5", "192.0.2.1", "192.0.2.9:5"},
		"one proxy":                       {trusted, "10.0.0.1:5", "192.0.2.1", "192.0.2.1:0"},
		"two proxies":                     {trusted, "[2001:db8::1]:5", "192.0.2.1, 10.0.0.2", "192.0.2.1:0"},
		"hops that the client forged":     {trusted, "10.0.0.1:5", "10.0.0.3, 192.0.2.7,192.0.2.1", "192.0.2.1:0"},
		"a line for each hop":             {trusted, "10.0.0.1:5", "192.0.2.7\n192.0.2.1\n10.0.0.2", "192.0.2.1:0"},
		"a port":                          {trusted, "10.0.0.1:5", "[2001:db8::2]:443", "[2001:db8::2]:0"},
		"IPv4 within IPv6":                {trusted, "[::ffff:10.0.0.1]:5", "::ffff:192.0.2.1", "192.0.2.1:0"},
		"no header":                       {trusted, "10.0.0.1:5", "", "10.0.0.1:0"},
		"only proxies":                    {trusted, "10.0.0.1:5", "10.0.0.3, 10.0.0.2", "10.0.0.3:0"},
		"a hop that is unreadable":        {trusted, "10.0.0.1:5", "192.0.2.7, unknown, 10.0.0.2", "10.0.0.2:0"},
	} {
		networks, err := config.Env{config.TrustedProxies: c.trusted}.Proxies()
		if err != nil {
			t.Fatal(err)
		}
		request := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": strings.Split(c.lines, "\n")}}
		var got string
		proxies(networks).unwrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.RemoteAddr })).ServeHTTP(httptest.NewRecorder(), request)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

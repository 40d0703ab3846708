package config_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestTheAddressRule(t *testing.T) {
	for _, c := range []struct {
		addrs       string
		https, http error
	}{
		{"127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 10.0.0.1 172.16.0.1 192.168.1.1 fd12::1", nil, nil},
		{"203.0.113.7 172.32.0.1 100.64.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::10.0.0.1", nil, config.ErrPlainHTTP},
		{"169.254.0.1 169.254.169.254 ::ffff:169.254.169.254 64:ff9b::169.254.169.254 fe80::1 fe80::1%eth0", config.ErrLinkLocal, config.ErrLinkLocal},
		{"fd00:ec2::254 fd00:ec2::254%eth0 fd20:ce::254 100.100.100.200", config.ErrLinkLocal, config.ErrLinkLocal},
		{"0.0.0.0 :: ::ffff:0.0.0.0 224.0.0.1 ff02::1 255.255.255.255", config.ErrNotAHost, config.ErrNotAHost},
	} {
		for addr := range strings.FieldsSeq(c.addrs) {
			ErrorIs(t, "https to "+addr, config.CheckDestinationAddr(netip.MustParseAddr(addr), "https"), c.https)
			ErrorIs(t, "http to "+addr, config.CheckDestinationAddr(netip.MustParseAddr(addr), "http"), c.http)
		}
	}
}

const destination = `destinations:
  warehouse:
    url: https://warehouse.internal/hush
    secrets: [{env: WAREHOUSE_SECRET}]
`

func TestADestinationHasDefaults(t *testing.T) {
	cfg, _, err := parse(sample + destination)
	Must(t, err)
	Equal(t, "the destination", cfg.Destinations["warehouse"], config.Destination{
		URL: "https://warehouse.internal/hush", Secrets: []config.Secret{{Env: "WAREHOUSE_SECRET"}},
		Start: "now", Concurrency: 256, Timeout: config.Duration{Duration: 15 * time.Second},
	})
}

func TestAWrongDestinationIsNamedWithoutItsURL(t *testing.T) {
	for _, c := range [][3]string{
		{"https://warehouse.internal", "warehouse.internal", "f.yaml:17: destinations.warehouse.url must be an https or http URL"},
		{"https://", "https://me:hush@", "url may not hold a user or a password"},
		{"https://warehouse.internal", "http://203.0.113.7", "url is refused: http is only for loopback and private"},
		{"warehouse.internal", "[fe80::1]", "url is refused: link-local"},
		{"[{env: WAREHOUSE_SECRET}]", "[]", "secrets must list at least one"},
		{"WAREHOUSE_SECRET", "whsec_hush", "secrets[0].env must be the name of an environment variable"},
		{"    url", "    types: [order.payed]\n    url", "types[0] must be one of order.paid,"},
		{"    url", "    types: []\n    url", "types is empty"},
		{"    url", "    start: yesterday\n    url", "start must be now or earliest"},
		{"    url", "    concurrency: -1\n    url", "concurrency must be from 1 to 2000"},
		{"    url", "    retries: 3\n    url", `unknown field "retries"`},
		{"warehouse:", "ware.house:", `destinations has "ware.house"`},
	} {
		_, _, err := parse(sample + strings.Replace(destination, c[0], c[1], 1))
		if err == nil {
			t.Fatalf("%q is accepted", c[1])
		}
		Contains(t, c[1], err.Error(), c[2])
		NotContains(t, c[1], err.Error(), "hush")
	}
}

package check

import (
	"crypto/tls"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/tracing/export"
)

// Warn this long before a certificate expires.
const renewalNotice = 14 * 24 * time.Hour

func (c *checker) environment() []Finding {
	r := newReport("environment", "variables")
	r.failed(c.Env.CheckFiles(), "Name a file that this user can read and that holds the value, or set the variable itself.")
	_, proxiesErr := c.Env.Proxies()
	r.failed(proxiesErr, "List your proxies' addresses or networks, with commas between them.")
	_, tracingErr := export.ReadSettings(c.Env)
	r.failed(tracingErr, "Correct it, or set OTEL_SDK_DISABLED=true. docs/operations/tracing.md lists the variables.")
	addresses := []string{config.MetricsAddr}
	if c.Ingest {
		addresses = append(addresses, config.IngestAddr)
	}
	if c.Processor {
		addresses = append(addresses, config.AdminAddr)
	}
	var certificates []Finding
	for _, variable := range addresses {
		if addr := c.Env.Get(variable); strings.Contains(addr, "://") {
			r.warn(variable+" is a URL, which these commands can call but a service cannot listen on", "Where the service runs, set it to HOST:PORT.")
		} else if addr != "" && !isAddress(addr) {
			r.problem(variable+" is not an address", "Write it as HOST:PORT or :PORT.")
		}
		if names, supportsTLS := config.ListenerTLS[variable]; supportsTLS && (c.Env.Has(names.Cert) || c.Env.Has(names.Key)) {
			certificates = append(certificates, c.certificate(names)...)
		}
	}
	return slices.Concat(r.orOK("the addresses are well formed, and the files can be read"), certificates)
}

func isAddress(addr string) bool {
	_, port, _ := net.SplitHostPort(addr) // a malformed one has no port
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

func (c *checker) certificate(names config.TLS) []Finding {
	r := newReport("environment", names.Cert)
	var pair *tls.Certificate
	settings, err := config.ServerTLS(c.Env, names, discardLog)
	if err == nil {
		pair, err = settings.GetCertificate(nil)
	}
	if r.failed(err, fmt.Sprintf("Set %s and %s to a certificate and its own key, in PEM.", names.Cert, names.Key)) {
		return r.findings
	}
	const fix = "Renew it. A service picks up a file that is replaced."
	end := pair.Leaf.NotAfter.UTC().Format(time.RFC3339)
	if left := time.Until(pair.Leaf.NotAfter); left < 0 {
		r.problem("it expired at "+end, fix)
	} else if left < renewalNotice {
		r.warn("it expires at "+end, fix)
	}
	return r.orOK("good until " + end)
}

package paypal

import (
	"crypto/x509"
	"net/http"

	"github.com/tillwire/tillwire/internal/provider"
)

// IsCertificateURL is the host rule.
var IsCertificateURL = isCertificateURL

// FetchingVerifier returns the verifier of an endpoint without certificate_file, which reaches only the transport.
func FetchingVerifier(webhookID string, live bool, transport http.RoundTripper, roots *x509.CertPool) (provider.Verifier, error) {
	a := &adapter{certificates: newCertificates(live)}
	a.certificates.transport, a.certificates.roots = transport, roots
	return a.verifierFor(webhookID)(nil)
}

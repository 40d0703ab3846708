package paypal

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

const (
	fetchTimeout        = 3 * time.Second
	maxCertificateBytes = 64 << 10
	// PayPal signs with one certificate at a time, for months.
	maxCached = 16

	// Anyone can name a new URL, so fetches are limited. One address may use only a part of the limit, or it could keep the real
	// certificate out.
	fetchBurst, fetchInterval               = 20, time.Second
	addressFetchBurst, addressFetchInterval = 3, 10 * time.Second
	maxAddresses                            = 1000
)

var (
	certificateURLs = map[bool]*regexp.Regexp{
		true:  regexp.MustCompile(`^https://api(-m)?\.paypal\.com/v1/notifications/certs/CERT-[A-Za-z0-9-]{1,100}$`),
		false: regexp.MustCompile(`^https://api(-m)?\.sandbox\.paypal\.com/v1/notifications/certs/CERT-[A-Za-z0-9-]{1,100}$`),
	}
	certificateNames = map[bool]string{true: "messageverificationcerts.paypal.com", false: "messageverificationcerts.sandbox.paypal.com"}
)

// isCertificateURL is the rule for what may be fetched. The sender chooses the URL, and no signature covers it.
func isCertificateURL(address string, live bool) bool {
	return certificateURLs[live].MatchString(address)
}

// certificates fetches PayPal's certificates, and keeps those that were good. It is safe for concurrent use.
type certificates struct {
	live      bool
	transport http.RoundTripper // used by itself, so that no redirect is followed
	roots     *x509.CertPool    // nil for the system's

	cache     *lru.Cache[string, *x509.Certificate]
	inFlight  singleflight.Group
	limit     *rate.Limiter
	addresses *lru.Cache[netip.Prefix, *rate.Limiter]
}

func newCertificates(live bool) *certificates {
	c := &certificates{live: live, transport: http.DefaultTransport, limit: rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}
	c.cache, _ = lru.New[string, *x509.Certificate](maxCached) // these fail only for a size below 1
	c.addresses, _ = lru.New[netip.Prefix, *rate.Limiter](maxAddresses)
	return c
}

// keyOf returns the key of the certificate that a request names.
func (c *certificates) keyOf(ctx context.Context, r provider.Request) (*rsa.PublicKey, error) {
	address := r.Header.Get(certificateHeader)
	if !isCertificateURL(address, c.live) {
		return nil, signature.ErrMalformed
	}
	certificate, cached := c.cache.Get(address)
	if !cached {
		fetched, err, _ := c.inFlight.Do(address, func() (any, error) { return c.load(context.WithoutCancel(ctx), address, r) })
		if err != nil {
			return nil, err
		}
		certificate = fetched.(*x509.Certificate)
	}
	key, isRSA := certificate.PublicKey.(*rsa.PublicKey)
	if !isRSA || r.ReceivedAt.After(certificate.NotAfter) {
		return nil, signature.ErrMismatch
	}
	return key, nil
}

// load blames the sender only where PayPal has clearly answered. Anything else may be an outage, or this host's own fault.
func (c *certificates) load(ctx context.Context, address string, r provider.Request) (*x509.Certificate, error) {
	if certificate, cached := c.cache.Get(address); cached { // a fetch has just ended
		return certificate, nil
	}
	if !c.mayFetch(r) {
		return nil, fmt.Errorf("%w: too many requests name a certificate that is not cached", provider.ErrUnavailable)
	}
	certificate, err := c.fetchAndVerify(ctx, address, r.ReceivedAt)
	_, otherName := errors.AsType[x509.HostnameError](err)
	_, invalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case err == nil:
		c.cache.Add(address, certificate)
		return certificate, nil
	case certificate != nil && (otherName || invalid), errors.Is(err, provider.StatusError(http.StatusNotFound)):
		return nil, signature.ErrMismatch
	default:
		return nil, fmt.Errorf("%w: PayPal's certificate: %s", provider.ErrUnavailable, err.Error())
	}
}

func (c *certificates) mayFetch(r provider.Request) bool {
	network := provider.Network(r.From)
	c.addresses.ContainsOrAdd(network, rate.NewLimiter(rate.Every(addressFetchInterval), addressFetchBurst))
	own, kept := c.addresses.Get(network)
	return kept && own.AllowN(r.ReceivedAt, 1) && c.limit.AllowN(r.ReceivedAt, 1)
}

// fetchAndVerify returns the certificate also with an error, if that is about the certificate and not the connection.
func (c *certificates) fetchAndVerify(ctx context.Context, address string, now time.Time) (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return nil, provider.StatusError(response.StatusCode)
	} else if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its host answered %d", response.StatusCode)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxCertificateBytes))
	if err != nil {
		return nil, err
	}
	chain, err := parseCertificates(content)
	if err != nil {
		return nil, err
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	_, err = chain[0].Verify(x509.VerifyOptions{
		DNSName: certificateNames[c.live], Roots: c.roots, Intermediates: intermediates, CurrentTime: now, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	})
	return chain[0], err
}

// parseCertificates returns at least one.
func parseCertificates(content []byte) (chain []*x509.Certificate, _ error) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		chain = append(chain, certificate)
	}
	if chain == nil {
		return nil, errors.New("it holds no certificate in PEM")
	}
	return chain, nil
}

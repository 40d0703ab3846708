package paypal_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/paypal"
	. "github.com/tillwire/tillwire/internal/provider/paypal/paypaltest"
	"github.com/tillwire/tillwire/internal/provider/providertest"
	"github.com/tillwire/tillwire/pkg/signature"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

const (
	certificates = "https://api.paypal.com/v1/notifications/certs/"
	liveName     = "messageverificationcerts.paypal.com"
)

func TestOnlyPayPalsOwnURLsMayBeFetched(t *testing.T) {
	const path = "/v1/notifications/certs/CERT-360caa42-fca2a594-1d93a270"
	for _, host := range []string{"api", "api-m"} {
		live, sandbox := "https://"+host+".paypal.com"+path, "https://"+host+".sandbox.paypal.com"+path
		Equal(t, host, []bool{paypal.IsCertificateURL(live, true), paypal.IsCertificateURL(sandbox, false)}, []bool{true, true})
		Equal(t, host+" of the other mode", []bool{paypal.IsCertificateURL(live, false), paypal.IsCertificateURL(sandbox, true)}, []bool{false, false})
	}
	for _, address := range []string{
		"", "http://api.paypal.com" + path, "https://api.paypal.com.shop.example" + path, "https://notapi.paypal.com" + path, "https://api-paypal.com" + path,
		"https://www.paypal.com" + path, "https://api.paypal.com@shop.example" + path, "https://user@api.paypal.com" + path, "https://api.paypal.com:8443" + path,
		"https://api.paypal.com." + path, "https://api.paypal.com" + path + "?a=1", "https://api.paypal.com" + path + "#a", "https://api.paypal.com" + path + "/../../x",
		"https://api.paypal.com" + path + "%2f", "https://api.paypal.com" + path + "\n", "https://api.paypal.com/v1/oauth2/token", "https://shop.example/https://api.paypal.com" + path,
	} {
		False(t, address, paypal.IsCertificateURL(address, true))
	}
}

// A certificateHost stands in for PayPal's on a loopback port. Every request reaches it, whatever its URL.
type certificateHost struct {
	*httptest.Server
	t       *testing.T
	roots   *x509.CertPool
	issuer  *x509.Certificate
	key     ed25519.PrivateKey
	files   map[string]string // by the last part of the path
	status  atomic.Int64      // of every answer, unless it is 0
	fetches atomic.Int64
	verify  provider.Verifier
}

func inPEM(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func newAuthority(t *testing.T, name string, parent *x509.Certificate, parentKey ed25519.PrivateKey) (*x509.Certificate, ed25519.PrivateKey) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().AddDate(9, 0, 0), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	if parent == nil {
		parent, parentKey = template, private
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, parentKey)
	Must(t, err)
	certificate, err := x509.ParseCertificate(der)
	Must(t, err)
	return certificate, private
}

func newCertificateHost(t *testing.T) *certificateHost {
	h := &certificateHost{t: t, roots: x509.NewCertPool()}
	root, rootKey := newAuthority(t, "root", nil, nil)
	h.roots.AddCert(root)
	h.issuer, h.key = newAuthority(t, "issuer", root, rootKey)
	h.files = map[string]string{"CERT-good": h.issue(liveName, 24*time.Hour) + inPEM(h.issuer.Raw)}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.fetches.Add(1)
		w.Header().Set("Location", "/CERT-good")
		switch file, found := h.files[path.Base(r.URL.Path)]; {
		case h.status.Load() != 0 && r.URL.Path != "/CERT-good":
			w.WriteHeader(int(h.status.Load()))
		case found:
			_, _ = io.WriteString(w, file)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(h.Close)
	var err error
	h.verify, err = paypal.FetchingVerifier(WebhookID, true, h, h.roots)
	Must(t, err)
	return h
}

func (h *certificateHost) issue(name string, life time.Duration) string {
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(life)}, h.issuer, Key().Public(), h.key)
	Must(h.t, err)
	return inPEM(der)
}

func (h *certificateHost) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = "http", h.Listener.Addr().String()
	return h.Client().Transport.RoundTrip(r)
}

var signed = sync.OnceValue(func() provider.Message { return Signed(WebhookID, "{}") })

// send verifies a request that names a certificate, from one of 256 addresses.
func (h *certificateHost) send(certificate string, from int, at time.Time) error {
	header := signed().Header.Clone()
	header.Set("Paypal-Cert-Url", certificate)
	return h.verify(h.t.Context(), provider.Request{Header: header, Body: signed().Body, From: netip.AddrFrom4([4]byte{127, 0, 0, byte(from)}), ReceivedAt: at})
}

func TestACertificateIsFetchedOnceAndTrustedUntilItExpires(t *testing.T) {
	h := newCertificateHost(t)
	var requests sync.WaitGroup
	for range 50 {
		requests.Go(func() { ErrorIs(t, "a request", h.send(certificates+"CERT-good", 1, time.Now()), nil) })
	}
	requests.Wait()
	h.status.Store(http.StatusServiceUnavailable)
	ErrorIs(t, "during an outage", h.send(certificates+"CERT-good", 1, time.Now()), nil)
	ErrorIs(t, "after it has expired", h.send(certificates+"CERT-good", 1, time.Now().Add(25*time.Hour)), signature.ErrMismatch)
	ErrorIs(t, "another host's", h.send(h.URL+"/CERT-good", 1, time.Now()), signature.ErrMalformed)
	Equal(t, "fetches", h.fetches.Load(), 1)
}

func TestACertificateNeedsItsChainAndName(t *testing.T) {
	h := newCertificateHost(t)
	chain, from := inPEM(h.issuer.Raw), 0
	for name, c := range map[string]struct {
		file string
		want error
	}{
		"sandbox":   {h.issue("messageverificationcerts.sandbox.paypal.com", time.Hour) + chain, signature.ErrMismatch},
		"expired":   {h.issue(liveName, -time.Hour) + chain, signature.ErrMismatch},
		"no-issuer": {h.issue(liveName, time.Hour), provider.ErrUnavailable},
		"untrusted": {newCertificateHost(t).files["CERT-good"], provider.ErrUnavailable},
		"html":      {"<html>Back soon</html>", provider.ErrUnavailable},
		"large":     {h.files["CERT-good"] + strings.Repeat("\n", 1<<20), provider.ErrUnavailable},
	} {
		h.files["CERT-"+name], from = c.file, from+1
		ErrorIs(t, name, h.send(certificates+"CERT-"+name, from, time.Now()), c.want)
	}
	ErrorIs(t, "one that PayPal lacks", h.send(certificates+"CERT-none", 0, time.Now()), signature.ErrMismatch)
}

func TestAnOutageOfTheCertificatesHostIsNotTheSendersFault(t *testing.T) {
	h := newCertificateHost(t)
	for i, status := range []int64{http.StatusInternalServerError, http.StatusTooManyRequests, http.StatusForbidden, http.StatusFound} {
		h.status.Store(status)
		ErrorIs(t, fmt.Sprint(status), h.send(certificates+"CERT-good", i, time.Now()), provider.ErrUnavailable)
	}
	h.status.Store(0)
	ErrorIs(t, "afterwards", h.send(certificates+"CERT-good", 0, time.Now()), nil)
	h.Close()
	ErrorIs(t, "with no connection", h.send(certificates+"CERT-next", 0, time.Now()), provider.ErrUnavailable)
}

func TestStrangersCannotMakeIngestFetchWithoutLimit(t *testing.T) {
	h, now := newCertificateHost(t), time.Now()
	for i := range 100 {
		_ = h.send(fmt.Sprint(certificates, "CERT-", i), 1, now)
	}
	Equal(t, "fetches for one address", h.fetches.Load(), 3)
	ErrorIs(t, "PayPal, meanwhile", h.send(certificates+"CERT-good", 2, now), nil)
	for i := range 256 {
		_ = h.send(fmt.Sprint(certificates, "CERT-", i), i, now)
	}
	Equal(t, "fetches for all", h.fetches.Load(), 20)
	ErrorIs(t, "PayPal, with its certificate cached", h.send(certificates+"CERT-good", 2, now), nil)
}

func TestTheSignatureCoversTheTransmissionTheWebhookAndAChecksum(t *testing.T) {
	e, _ := providertest.Endpoint(t, "provider: paypal, "+Settings(t.TempDir()))
	verify, err := e.Verifier(nil)
	Must(t, err)
	with := func(name, value string) provider.Message {
		header := signed().Header.Clone()
		header.Set(name, value)
		return provider.Message{Header: header, Body: signed().Body}
	}
	for name, c := range map[string]struct {
		message provider.Message
		want    error
	}{
		"good":                     {signed(), nil},
		"the file decides the key": {with("Paypal-Cert-Url", "https://shop.invalid/cert"), nil},
		"a fitted checksum":        {WithSameChecksum(signed(), `{"id":"forged"}`), nil}, // which is why the processor checks the transmission
		"another body":             {provider.Message{Header: signed().Header, Body: []byte("[]")}, signature.ErrMismatch},
		"another shop's webhook":   {Signed("OTHER", "{}"), signature.ErrMismatch},
		"the simulator":            {Signed("WEBHOOK_ID", "{}"), signature.ErrMismatch},
		"another transmission":     {with("Paypal-Transmission-Id", "other"), signature.ErrMismatch},
		"another time":             {with("Paypal-Transmission-Time", "2027-01-01T00:00:00Z"), signature.ErrMismatch},
		"another algorithm":        {with("Paypal-Auth-Algo", "SHA1withRSA"), signature.ErrMalformed},
		"no signature":             {with("Paypal-Transmission-Sig", ""), signature.ErrMissing},
	} {
		ErrorIs(t, name, verify(t.Context(), e.SavedRequest(c.message.Header, c.message.Body, time.Now())), c.want)
	}
}

func TestACertificateFileIsChecked(t *testing.T) {
	h := newCertificateHost(t)
	testKey, err := paypal.NewTestKey()
	Must(t, err)
	for content, want := range map[string]string{
		"\uFEFF" + strings.ReplaceAll(h.issue(liveName, 1000*time.Hour), "\n", "\r\n"): "[]",
		h.issue(liveName, time.Hour): "is valid only until",
		string(testKey):              "holds a private key",
		inPEM(h.issuer.Raw):          "key is not RSA",
		"<html>":                     "holds no certificate in PEM",
	} {
		file := filepath.Join(t.TempDir(), "paypal.pem")
		Must(t, os.WriteFile(file, []byte(content), 0o600))
		e, _ := providertest.Endpoint(t, fmt.Sprintf("%s, certificate_file: %q", keys, file))
		Contains(t, "the gaps", fmt.Sprint(e.Check()), want)
	}
}

func TestThePublicVector(t *testing.T) {
	vector := gjson.GetBytes(providertest.PublicPayload(t, "paypal/vectors.json"), "vectors.0")
	h := newCertificateHost(t)
	h.files["CERT-2017"] = string(providertest.PublicPayload(t, "paypal/sandbox-2017-cert.pem"))
	h.roots.AppendCertsFromPEM(providertest.PublicPayload(t, "paypal/sandbox-2017-issuer.pem"))
	verify, err := paypal.FetchingVerifier(vector.Get("webhook_id").Str, false, h, h.roots)
	Must(t, err)
	request := provider.Request{Header: http.Header{}, Body: []byte(vector.Get("body").Str), ReceivedAt: vector.Get("headers.PAYPAL-TRANSMISSION-TIME").Time()}
	for name, value := range vector.Get("headers").Map() {
		request.Header.Set(name, value.Str)
	}
	request.Header.Set("Paypal-Cert-Url", "https://api.sandbox.paypal.com/v1/notifications/certs/CERT-2017") // the vector's is a placeholder
	Must(t, verify(t.Context(), request))
}

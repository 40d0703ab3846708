package paypal

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tillwire/tillwire/internal/provider"
)

const expiryNotice = 30 * 24 * time.Hour

// A certificateFile holds the one certificate that an endpoint trusts, whoever issued it and whatever its dates. It is read when
// it is first needed, since a processor never needs it.
type certificateFile struct {
	path string
	read func() (pinned, error)
}

type pinned struct {
	public   *rsa.PublicKey
	private  *rsa.PrivateKey // only a made-up certificate has one
	notAfter time.Time
}

func newCertificateFile(path string) *certificateFile {
	return &certificateFile{path, sync.OnceValues(func() (pinned, error) {
		p, err := readPinned(path)
		if err != nil {
			return p, fmt.Errorf("certificate_file: %w", err)
		}
		return p, nil
	})}
}

func readPinned(path string) (pinned, error) {
	content, err := os.ReadFile(path)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return pinned{}, err
	}
	chain, err := parseCertificates(content)
	if err != nil {
		return pinned{}, fmt.Errorf("%s: %w", path, err)
	}
	p := pinned{notAfter: chain[0].NotAfter}
	if p.public, _ = chain[0].PublicKey.(*rsa.PublicKey); p.public == nil {
		return p, fmt.Errorf("%s: the certificate's key is not RSA", path)
	}
	if pair, err := tls.X509KeyPair(content, content); err == nil {
		p.private, _ = pair.PrivateKey.(*rsa.PrivateKey)
	}
	return p, nil
}

func (f *certificateFile) check(live bool) []provider.Gap {
	switch p, err := f.read(); {
	case err != nil:
		return []provider.Gap{{Err: err, Fix: "Save the certificate that a webhook's Paypal-Cert-Url names there, or take certificate_file out."}}
	case live && p.private != nil:
		return []provider.Gap{{
			Err: errors.New("certificate_file holds a private key, so it is not PayPal's, and every real webhook is rejected"), Fix: "Take certificate_file out.",
		}}
	case time.Until(p.notAfter) < expiryNotice:
		return []provider.Gap{{
			Err:      fmt.Errorf("the certificate in certificate_file is valid only until %s, and PayPal signs with another before then", p.notAfter.Format(time.DateOnly)),
			Fix:      "Save the certificate that the latest webhook's Paypal-Cert-Url names, or take certificate_file out.",
			Optional: true,
		}}
	default:
		return nil
	}
}

// NewTestKey returns the content of a certificate_file with which `tillwire send` can sign.
func NewTestKey() ([]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Tillwire's simulated PayPal"}, NotBefore: time.Now(), NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	), err
}

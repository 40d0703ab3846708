package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tillwire/tillwire/test/harness/assert"
)

// An Authority issues certificates for loopback, which serve servers and clients alike.
type Authority struct {
	PEM string // its own certificate

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority returns an authority that nobody trusts yet.
func NewAuthority() *Authority {
	a := &Authority{certificate: template("Test authority " + rand.Text()), key: newKey()}
	a.certificate.IsCA, a.certificate.BasicConstraintsValid, a.certificate.KeyUsage = true, true, x509.KeyUsageCertSign
	a.PEM = a.sign(a.certificate, a.key)
	return a
}

// Issue returns a certificate with that common name, and its key, in PEM.
func (a *Authority) Issue(name string) (certificate, key string) {
	leaf, private := template(name), newKey()
	leaf.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
	return a.sign(leaf, private), inPEM("PRIVATE KEY", certain(x509.MarshalPKCS8PrivateKey(private)))
}

// Roots returns a pool that trusts the authority alone.
func (a *Authority) Roots() *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(a.PEM))
	return roots
}

func (a *Authority) sign(subject *x509.Certificate, key *ecdsa.PrivateKey) string {
	return inPEM("CERTIFICATE", certain(x509.CreateCertificate(rand.Reader, subject, a.certificate, key.Public(), a.key)))
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
}

func newKey() *ecdsa.PrivateKey { return certain(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// certain is for calls that can fail only by a mistake in this file.
func certain[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// FileHolding returns the path of a new file.
func FileHolding(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	assert.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

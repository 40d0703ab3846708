package paypaltest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
)

// WebhookID is the id of the tests' webhook.
const WebhookID = "1AB23456CD789012E"

// Key returns the key that the tests' PayPal signs with.
var Key = sync.OnceValue(func() *rsa.PrivateKey { return certain(rsa.GenerateKey(rand.Reader, 2048)) })

func certain[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Settings returns the keys of an endpoint that trusts [Key], and can be simulated. It puts their file in a directory.
func Settings(dir string) string {
	template := &x509.Certificate{NotAfter: time.Now().AddDate(1, 0, 0)}
	path := filepath.Join(dir, "paypal.pem")
	err := os.WriteFile(path, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: certain(x509.MarshalPKCS8PrivateKey(Key()))}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certain(x509.CreateCertificate(rand.Reader, template, template, Key().Public(), Key()))}),
	), 0o600)
	return fmt.Sprintf("webhook_id: %s, certificate_file: %q", WebhookID, certain(path, err))
}

// Signed signs a body for a webhook as PayPal does, in a new transmission. Its certificate is at no URL.
func Signed(webhookID, body string) provider.Message {
	id, at := rand.Text(), time.Now().UTC().Format(time.RFC3339)
	sum := sha256.Sum256([]byte(id + "|" + at + "|" + webhookID + "|" + fmt.Sprint(crc32.ChecksumIEEE([]byte(body)))))
	header := http.Header{}
	header.Set("PAYPAL-TRANSMISSION-ID", id)
	header.Set("PAYPAL-TRANSMISSION-TIME", at)
	header.Set("PAYPAL-CERT-URL", "none")
	header.Set("PAYPAL-AUTH-ALGO", "SHA256withRSA")
	header.Set("PAYPAL-TRANSMISSION-SIG", base64.StdEncoding.EncodeToString(certain(rsa.SignPKCS1v15(nil, Key(), crypto.SHA256, sum[:]))))
	return provider.Message{Header: header, Body: []byte(body)}
}

// WithSameChecksum returns a message with the same headers and another JSON object, which is padded until its CRC-32 fits.
func WithSameChecksum(genuine provider.Message, body string) provider.Message {
	const end = `"}`
	// Run the register backwards from the wanted sum, over the end and four bytes of zero.
	register := ^crc32.ChecksumIEEE(genuine.Body)
	for _, b := range slices.Backward(append(make([]byte, 4), end...)) {
		at := slices.IndexFunc(crc32.IEEETable[:], func(entry uint32) bool { return entry>>24 == register>>24 })
		register = (register^crc32.IEEETable[at])<<8 | uint32(byte(at)^b)
	}
	for try := 0; ; try++ {
		start := fmt.Appendf(nil, `%s,"padding":"%d`, body[:len(body)-1], try)
		padding := binary.LittleEndian.AppendUint32(nil, register^^crc32.ChecksumIEEE(start))
		if !slices.ContainsFunc(padding, func(b byte) bool { return b < '#' || b > '~' || b == '\\' }) {
			return provider.Message{Header: genuine.Header.Clone(), Body: slices.Concat(start, padding, []byte(end))}
		}
	}
}

package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"slices"
	"time"
)

// A key is a decoded secret: a shared HMAC key, or an Ed25519 key.
type key struct {
	shared   []byte
	public   ed25519.PublicKey
	private  ed25519.PrivateKey
	notAfter time.Time
}

func (k key) accepts(p proof, body []byte) bool {
	if k.public != nil {
		signed := slices.Concat(p.prefix, body)
		return slices.ContainsFunc(p.signatures, func(signature []byte) bool { return ed25519.Verify(k.public, signed, signature) })
	}
	want := hmacSHA256(k.shared, p.prefix, body)
	return slices.ContainsFunc(p.macs, func(mac []byte) bool { return hmac.Equal(mac, want) })
}

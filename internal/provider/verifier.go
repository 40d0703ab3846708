package provider

import (
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
)

// NewSecret makes up a secret that every provider takes, since it is text, hex and base64 at once.
func NewSecret() string {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it never fails
	return hex.EncodeToString(secret)
}

// AnyLive reports whether a secret that has not retired passes a test. It tries them all, so that the time
// it takes does not tell which.
func AnyLive(secrets []signature.Secret, now time.Time, passes func(secret string) bool) (found bool) {
	for _, secret := range secrets {
		found = passes(secret.Value) && (secret.NotAfter.IsZero() || !now.After(secret.NotAfter)) || found
	}
	return found
}

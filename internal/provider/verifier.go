package provider

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
)

// ErrUnavailable says that a request cannot be verified now, for example because a certificate cannot be
// fetched. Ingest responds with 503, and does not count it against the sender.
var ErrUnavailable = errors.New("verification is unavailable")

// A Verifier checks a request before anything acts on its body. It rejects one with an error of package
// signature, or wraps [ErrUnavailable] in an error that is safe to log.
type Verifier func(context.Context, Request) error

// A VerifierFactory makes an endpoint's verifier. It reports a malformed secret as a [signature.SecretError].
type VerifierFactory func(secrets []signature.Secret) (Verifier, error)

// A Request is an HTTP request to an endpoint.
type Request struct {
	Method     string
	URL        *url.URL // the path and query, as they reached ingest; whole, if an operator gave it
	PathSecret string   // what follows the endpoint's name and a slash in the path
	Header     http.Header
	Body       []byte
	From       netip.Addr // the client, also behind a trusted proxy; zero for a saved request
	ReceivedAt time.Time
}

// Network returns what counts as one client in a rate limit. That is all of an IPv6 /64, since one host commonly has it.
func Network(addr netip.Addr) netip.Prefix {
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64)) // fails only for more bits than the address has
	return prefix
}

// A Mistake is a verifier with one setting changed. If it accepts a request, that setting is why the endpoint does not.
type Mistake struct {
	NewVerifier VerifierFactory
	Detail, Fix string // sentences for the operator
}

// VerifyScheme verifies requests by one of package signature's schemes.
func VerifyScheme(scheme signature.Scheme, tolerance time.Duration) VerifierFactory {
	return func(secrets []signature.Secret) (Verifier, error) {
		verifier, err := signature.NewVerifier(scheme, tolerance, secrets...)
		if err != nil {
			return nil, err
		}
		return func(_ context.Context, r Request) error { return verifier.Verify(r.Header, r.Body, r.ReceivedAt) }, nil
	}
}

// VerifyPathSecret is the [VerifierFactory] of a webhook with SecretInPath.
func VerifyPathSecret(secrets []signature.Secret) (Verifier, error) {
	return func(_ context.Context, r Request) error {
		if r.PathSecret == "" {
			return signature.ErrMissing
		}
		if !AnyLive(secrets, r.ReceivedAt, func(secret string) bool { return sameSecret(r.PathSecret, secret) }) {
			return signature.ErrMismatch
		}
		return nil
	}, nil
}

// sameSecret compares hashes, so that the time it takes does not give the length away.
func sameSecret(a, b string) bool {
	hashA, hashB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(hashA[:], hashB[:]) == 1
}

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

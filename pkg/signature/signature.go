// Package signature verifies and makes the signatures that providers put on webhooks.
//
// Verify the bytes exactly as they arrived: decoding a body and encoding it again breaks its signature.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Why a request is rejected. Record the reason, but do not tell the sender.
var (
	ErrMissing   = errors.New("signature is missing")
	ErrMalformed = errors.New("signature is malformed")
	ErrMismatch  = errors.New("signature matches no secret")
	ErrTimestamp = errors.New("signed timestamp is out of tolerance")
)

// DefaultTolerance is how far a signed timestamp usually may be from the clock.
const DefaultTolerance = 5 * time.Minute

// A Scheme is a way of signing: [Stripe], [HMAC] or [Standard].
type Scheme interface {
	// Headers returns the names of the headers that carry the signature.
	Headers() []string

	key(secret string) (key, error)
	parse(header http.Header) (proof, error)
	sign(key key, message Message) (http.Header, error)
}

// A proof is the signatures and the timestamp in a request's headers.
type proof struct {
	prefix     []byte // signed before the body
	timed      bool
	unixTime   int64
	macs       [][]byte
	signatures [][]byte // Ed25519
}

// A Secret is one of the secrets that a sender may use.
type Secret struct {
	Value string
	// NotAfter is when the secret stops being accepted. The zero time is never.
	NotAfter time.Time
}

// A SecretError says which of several secrets cannot be used. It never quotes the secret.
type SecretError struct {
	Index int // from 0
	Err   error
}

func (e SecretError) Error() string { return fmt.Sprintf("secret %d: %v", e.Index+1, e.Err) }

// Unwrap returns what is wrong with the secret.
func (e SecretError) Unwrap() error { return e.Err }

// A Verifier checks requests against several secrets, so that one can be replaced without a gap.
// It is safe for concurrent use.
type Verifier struct {
	scheme    Scheme
	tolerance time.Duration
	keys      []key
}

// NewVerifier returns a verifier that accepts a signed timestamp up to tolerance before or after the clock.
// It refuses an empty secret, with which anyone could sign.
func NewVerifier(scheme Scheme, tolerance time.Duration, secrets ...Secret) (*Verifier, error) {
	if len(secrets) == 0 {
		return nil, errors.New("no secret given")
	}
	if tolerance <= 0 {
		return nil, errors.New("tolerance must be above zero")
	}
	verifier := &Verifier{scheme: scheme, tolerance: tolerance}
	for i, secret := range secrets {
		key, err := keyFor(scheme, secret.Value)
		if err != nil {
			return nil, SecretError{Index: i, Err: err}
		}
		key.notAfter = secret.NotAfter
		verifier.keys = append(verifier.keys, key)
	}
	return verifier, nil
}

// Verify checks a request that was received at now. It compares signatures in constant time, and checks
// the timestamp only after a signature has matched. The error is one of this package's four.
func (v *Verifier) Verify(header http.Header, body []byte, now time.Time) error {
	proof, err := v.scheme.parse(header)
	if err != nil {
		return err
	}
	for _, key := range v.keys {
		if retired := !key.notAfter.IsZero() && now.After(key.notAfter); retired || !key.accepts(proof, body) {
			continue
		}
		if proof.timed && (proof.unixTime < now.Add(-v.tolerance).Unix() || proof.unixTime > now.Add(v.tolerance).Unix()) {
			return ErrTimestamp
		}
		return nil
	}
	return ErrMismatch
}

// A Message is a webhook to be signed.
type Message struct {
	// ID is the message's id. Only [Standard] signs one.
	ID   string
	Time time.Time
	Body []byte
}

// Sign returns the headers that a sender with this secret would put on the message.
func Sign(scheme Scheme, secret string, message Message) (http.Header, error) {
	key, err := keyFor(scheme, secret)
	if err != nil {
		return nil, err
	}
	return scheme.sign(key, message)
}

func keyFor(scheme Scheme, secret string) (key, error) {
	if secret == "" {
		return key{}, errors.New("the secret is empty")
	}
	return scheme.key(secret)
}

// timedProof starts a proof whose signed bytes begin with lead, the timestamp as it was sent, and a dot.
func timedProof(lead, timestamp string) (proof, error) {
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return proof{}, ErrMalformed
	}
	return proof{prefix: []byte(lead + timestamp + "."), timed: true, unixTime: seconds}, nil
}

// appendMAC leaves out an entry that is too short or long to match, so that a header of tiny ones costs no memory. It
// keeps the first, since a header with any entry is a mismatch and not malformed.
func appendMAC(macs [][]byte, mac []byte) [][]byte {
	if len(macs) > 0 && len(mac) != sha256.Size {
		return macs
	}
	return append(macs, mac)
}

func unixText(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }

func hmacSHA256(secret, prefix, body []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(prefix)
	mac.Write(body)
	return mac.Sum(nil)
}

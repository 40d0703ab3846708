package provider

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A Guarded is the adapter of a provider that can send Basic auth beside its signature. Ingest checks it, and
// keeps only the fact that it did: see [Message].
type Guarded interface {
	// Login returns the endpoint's settings for Basic auth, or nil if it has none.
	Login() *Login
}

// A Login holds the keys under an endpoint's "basic_auth".
type Login struct {
	Username  string          `yaml:"username"`
	Passwords []config.Secret `yaml:"passwords"`
}

// Validate checks the keys.
func (l *Login) Validate(endpoint config.Endpoint) error {
	problems := []error{
		endpoint.Require("basic_auth.username", l.Username != "" && !strings.Contains(l.Username, ":"), "may neither be empty nor hold a colon"),
		endpoint.Require("basic_auth.passwords", len(l.Passwords) > 0, "must list at least one, as in: passwords: [{env: MY_PASSWORD}]"),
	}
	for i, password := range l.Passwords {
		problems = append(problems, endpoint.RequireVariable(fmt.Sprintf("basic_auth.passwords[%d].env", i), password.Env))
	}
	return errors.Join(problems...)
}

// BasicAuth is the [Verifier] of a request's credentials.
type BasicAuth struct {
	Username  string
	Passwords []signature.Secret
}

// Verify implements [Verifier].
func (b BasicAuth) Verify(header http.Header, _ []byte, now time.Time) error {
	username, password, given := (&http.Request{Header: header}).BasicAuth()
	if !given {
		return signature.ErrMissing
	}
	got := sha256.Sum256([]byte(username + ":" + password)) // hashed so that the comparison does not give the length away
	if !AnyLive(b.Passwords, now, func(password string) bool {
		want := sha256.Sum256([]byte(b.Username + ":" + password))
		return subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}) {
		return signature.ErrMismatch
	}
	return nil
}

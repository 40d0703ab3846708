package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/pkg/signature"
)

// BasicAuth holds the keys under an endpoint's "basic_auth". Ingest checks the credentials, and stores only that
// it did: see [Message].
type BasicAuth struct {
	Username  string          `yaml:"username"`
	Passwords []config.Secret `yaml:"passwords"`
}

// Validate checks the keys.
func (b *BasicAuth) Validate(endpoint config.Endpoint) error {
	problems := []error{
		endpoint.Require("basic_auth.username", b.Username != "" && !strings.Contains(b.Username, ":"), "may neither be empty nor hold a colon"),
		endpoint.Require("basic_auth.passwords", len(b.Passwords) > 0, "must list at least one, as in: passwords: [{env: MY_PASSWORD}]"),
	}
	for i, password := range b.Passwords {
		problems = append(problems, endpoint.RequireVariable(fmt.Sprintf("basic_auth.passwords[%d].env", i), password.Env))
	}
	return errors.Join(problems...)
}

// VerifyBasicAuth verifies a request's credentials.
func VerifyBasicAuth(username string, passwords []signature.Secret) Verifier {
	return func(_ context.Context, r Request) error {
		givenName, givenPassword, given := (&http.Request{Header: r.Header}).BasicAuth()
		if !given {
			return signature.ErrMissing
		}
		if !AnyLive(passwords, r.ReceivedAt, func(password string) bool { return sameSecret(givenName+":"+givenPassword, username+":"+password) }) {
			return signature.ErrMismatch
		}
		return nil
	}
}

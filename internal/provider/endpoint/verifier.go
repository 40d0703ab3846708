package endpoint

import (
	"fmt"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// Verifier reads the endpoint's secrets, and returns the check of a request: its signature, and its login if
// the endpoint has one. A stored record has no credentials, and passes only the adapter's own verifier.
func (e *Endpoint) Verifier(env config.Env) (provider.Verifier, error) {
	secrets, err := e.Secrets(env)
	if err != nil {
		return nil, err
	}
	signed, err := e.Adapter.Verifier(secrets)
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	if e.Login == nil {
		return signed, nil
	}
	passwords, err := e.Passwords(env)
	if err != nil {
		return nil, err
	}
	return guard{provider.BasicAuth{Username: e.Login.Username, Passwords: passwords}, signed}, nil
}

// Passwords reads the passwords of the endpoint's login from the environment. It must have one.
func (e *Endpoint) Passwords(env config.Env) ([]signature.Secret, error) {
	return e.secrets(env, e.Login.Passwords)
}

type guard struct{ login, signed provider.Verifier }

func (g guard) Verify(header http.Header, body []byte, now time.Time) error {
	if err := g.login.Verify(header, body, now); err != nil {
		return err
	}
	return g.signed.Verify(header, body, now)
}

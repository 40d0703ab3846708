package endpoint

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// Verifier reads the endpoint's secrets, and returns the check of a request: its Basic auth if the endpoint
// requires that, and its signature.
func (e *Endpoint) Verifier(env config.Env) (provider.Verifier, error) {
	verifySignature, err := e.SignatureVerifier(env)
	if err != nil || e.BasicAuth == nil {
		return verifySignature, err
	}
	passwords, err := e.ReadSecrets(env, e.BasicAuth.Passwords)
	if err != nil {
		return nil, err
	}
	verifyBasicAuth := provider.VerifyBasicAuth(e.BasicAuth.Username, passwords)
	return func(ctx context.Context, request provider.Request) error {
		if err := verifyBasicAuth(ctx, request); err != nil {
			return err
		}
		return verifySignature(ctx, request)
	}, nil
}

// SignatureVerifier is [Endpoint.Verifier] without the Basic auth, which a stored record no longer has.
func (e *Endpoint) SignatureVerifier(env config.Env) (provider.Verifier, error) {
	secrets, err := e.ReadSecrets(env, e.Secrets)
	if err != nil {
		return nil, err
	}
	verify, err := e.NewVerifier(secrets)
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	return verify, nil
}

// ReadSecrets reads the endpoint's secrets or passwords from the environment.
func (e *Endpoint) ReadSecrets(env config.Env, named []config.Secret) ([]signature.Secret, error) {
	var secrets []signature.Secret
	for _, secret := range named {
		value, err := env.Require(secret.Env)
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
		}
		secrets = append(secrets, signature.Secret{Value: value, NotAfter: secret.NotAfter.Time})
	}
	return secrets, nil
}

// SavedRequest rebuilds a request to the endpoint from its saved headers and body.
func (e *Endpoint) SavedRequest(header http.Header, body []byte, receivedAt time.Time) provider.Request {
	return provider.Request{Method: http.MethodPost, URL: &url.URL{Path: "/webhooks/" + e.Name}, Header: header, Body: body, ReceivedAt: receivedAt}
}

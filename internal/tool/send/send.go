// Package send simulates a provider against a running ingest.
package send

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A Sender calls one endpoint. It is safe for concurrent use.
type Sender struct {
	to       *endpoint.Endpoint
	url      string
	secret   string
	password string // of the endpoint's Basic auth, if it has one
	client   *http.Client
}

// An Answer is how a step was received.
type Answer struct {
	Accepted bool
	Text     string              // for people, such as "200 OK"
	Calls    []provider.Exchange // of a synchronous provider
	Message  provider.Message    // the webhook that was sent
}

// New returns a sender that signs with the endpoint's first secret that has not retired.
func New(to *endpoint.Endpoint, env config.Env, ingestURL string, client *http.Client) (*Sender, error) {
	s := &Sender{to: to, url: ingestURL + "/webhooks/" + to.Name, client: client}
	var err error
	s.secret, err = firstLive(to, env, to.Secrets)
	if err == nil && to.BasicAuth != nil {
		s.password, err = firstLive(to, env, to.BasicAuth.Passwords)
	}
	return s, err
}

func firstLive(to *endpoint.Endpoint, env config.Env, named []config.Secret) (string, error) {
	secrets, err := to.ReadSecrets(env, named)
	if err != nil || len(secrets) == 0 {
		return "", err
	}
	at := slices.IndexFunc(secrets, func(s signature.Secret) bool { return s.NotAfter.IsZero() || s.NotAfter.After(time.Now()) })
	if at < 0 {
		return "", fmt.Errorf("endpoint %s: every secret is past its not_after", to.Name)
	}
	return secrets[at].Value, nil
}

// Forger returns a sender like this one that does not know the secret.
func (s *Sender) Forger() *Sender {
	forger := *s
	forger.secret = provider.NewSecret()
	return &forger
}

// Send sends a step to the endpoint. An error means that there was no answer.
func (s *Sender) Send(ctx context.Context, step provider.Step) (Answer, error) {
	if step.Flow != "" && (s.to.Webhook == nil || !slices.Contains(s.to.Webhook.Flows, step.Flow)) {
		return Answer{}, fmt.Errorf("the flow %s cannot be simulated for endpoint %s", step.Flow, s.to.Name)
	}
	if s.to.Sync != nil && s.to.Sync.Simulate != nil {
		return s.call(ctx, step)
	}
	if s.to.Webhook == nil || s.to.Webhook.Simulate == nil {
		return Answer{}, fmt.Errorf("the provider of endpoint %s cannot be simulated", s.to.Name)
	}
	message, err := s.to.Webhook.Simulate(step, s.secret, time.Now())
	if err != nil {
		return Answer{}, err
	}
	message.Header.Set("Content-Type", cmp.Or(message.Header.Get("Content-Type"), "application/json"))
	status, _, err := s.post(ctx, message)
	return Answer{Accepted: status == http.StatusOK, Text: fmt.Sprint(status, " ", http.StatusText(status)), Message: message}, err
}

func (s *Sender) call(ctx context.Context, step provider.Step) (Answer, error) {
	if len(step.Adjustments) > 0 {
		return Answer{}, fmt.Errorf("%w: endpoint %s takes only an order's whole total, with no adjustments", provider.ErrNoSuchStep, s.to.Name)
	}
	calls, err := s.to.Sync.Simulate(step, s.secret, func(message provider.Message) ([]byte, error) {
		status, body, err := s.post(ctx, message)
		if err == nil && status != http.StatusOK {
			err = fmt.Errorf("%s answered %d %s", s.url, status, http.StatusText(status))
		}
		return body, err
	})
	if err != nil {
		return Answer{}, err
	}
	last := calls[len(calls)-1]
	return Answer{Accepted: !last.Refused, Text: last.Answer, Calls: calls}, nil
}

func (s *Sender) post(ctx context.Context, message provider.Message) (status int, body []byte, err error) {
	address := s.url
	if s.to.HasSecretPath() {
		address += "/" + url.PathEscape(s.secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(message.Body))
	if err != nil {
		return 0, nil, err
	}
	request.Header = message.Header
	if s.to.BasicAuth != nil {
		request.SetBasicAuth(s.to.BasicAuth.Username, s.password)
	}
	response, err := s.client.Do(request)
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			failure.URL = s.url // without the secret
		}
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

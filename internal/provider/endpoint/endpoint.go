// Package endpoint gives each configured endpoint its provider's adapter.
package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// An Endpoint is one URL that a provider calls.
type Endpoint struct {
	Name    string
	Source  string
	Adapter provider.Adapter
	Access  *provider.Access // nil unless the provider's API can be asked
	Login   *provider.Login  // nil unless requests must have one
}

// A Set holds endpoints by name.
type Set map[string]*Endpoint

// NewSet checks each endpoint's settings with its provider. It reads no secret.
func NewSet(cfg *config.Config) (Set, error) {
	set := Set{}
	var problems []error
	for _, entry := range cfg.Endpoints {
		factory := providers[entry.Provider]
		if factory == nil {
			problems = append(problems, entry.Require("provider", false,
				fmt.Sprintf("is %q, which is none of %v", entry.Provider, Providers())))
			continue
		}
		adapter, err := factory(entry, cfg.Live())
		if err != nil {
			problems = append(problems, err)
			continue
		}
		set[entry.Name] = &Endpoint{Name: entry.Name, Source: cmp.Or(adapter.Settings().Source, entry.Name), Adapter: adapter}
		if askable, ok := adapter.(provider.Askable); ok {
			set[entry.Name].Access = askable.Access()
		}
		if guarded, ok := adapter.(provider.Guarded); ok {
			set[entry.Name].Login = guarded.Login()
		}
	}
	return set, errors.Join(problems...)
}

// Names returns the endpoints' names, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// AnyAsks reports whether some endpoint's provider asks questions, which only the database can answer.
func (s Set) AnyAsks() bool {
	for _, e := range s {
		if _, asks := e.Adapter.(provider.Dialogue); asks {
			return true
		}
	}
	return false
}

// Secrets reads the endpoint's secrets from the environment.
func (e *Endpoint) Secrets(env config.Env) ([]signature.Secret, error) {
	return e.secrets(env, e.Adapter.Settings().Secrets)
}

func (e *Endpoint) secrets(env config.Env, named []config.Secret) ([]signature.Secret, error) {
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

// Connect reads the endpoint's key from the environment, and returns its provider's API, or nil if it has
// none. For observe, see [provider.NewHTTPClient].
func (e *Endpoint) Connect(env config.Env, observe func(status int)) (api provider.API, err error) {
	askable, ok := e.Adapter.(provider.Askable)
	if !ok || e.Access == nil {
		return nil, nil
	}
	key, err := env.Require(e.Access.KeyEnv)
	if err == nil {
		api, err = askable.Connect(key, provider.NewHTTPClient(e.Access.API, observe))
	}
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	return api, nil
}

// Confirms reports whether money that the endpoint's webhooks tell of counts only once the API agrees.
func (e *Endpoint) Confirms() bool { return e.Access != nil && e.Access.Confirm }

// Read turns a verified webhook into events, and holds them to the limits that all providers share.
func (e *Endpoint) Read(message provider.Message) ([]provider.Event, error) {
	webhook, ok := e.Adapter.(provider.Webhook)
	if !ok {
		return nil, errors.New("the endpoint's provider sends no webhooks")
	}
	events, err := webhook.Read(message)
	if err != nil {
		return nil, err
	}
	for i, event := range events {
		if err := validate(event); err != nil {
			return nil, err
		}
		if e.Confirms() && event.Ignored == "" && event.Lookup == nil {
			events[i].Report = event.Report.RequireConfirmation()
		}
	}
	return events, nil
}

func validate(event provider.Event) error {
	if event.Ignored != "" {
		return nil
	}
	if err := payment.CheckID(event.ID); err != nil {
		return fmt.Errorf("event id %w", err)
	}
	if event.Lookup == nil {
		return event.Report.Validate()
	}
	if err := payment.CheckID(event.Lookup.ID); err != nil {
		return fmt.Errorf("object id %w", err)
	}
	return nil
}

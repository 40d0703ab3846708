// Package endpoint gives each configured endpoint its provider's adapter.
package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/pkg/signature"
)

// An Endpoint is one URL that a provider calls.
type Endpoint struct {
	Name    string
	Source  string
	Adapter provider.Adapter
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
				fmt.Sprintf("is %q, which is none of %v", entry.Provider, slices.Sorted(maps.Keys(providers)))))
			continue
		}
		adapter, err := factory(entry, cfg.Live())
		if err != nil {
			problems = append(problems, err)
			continue
		}
		set[entry.Name] = &Endpoint{Name: entry.Name, Source: cmp.Or(adapter.Settings().Source, entry.Name), Adapter: adapter}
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
	var secrets []signature.Secret
	for _, secret := range e.Adapter.Settings().Secrets {
		value, err := env.Require(secret.Env)
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
		}
		secrets = append(secrets, signature.Secret{Value: value, NotAfter: secret.NotAfter.Time})
	}
	return secrets, nil
}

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
	for _, event := range events {
		if event.Ignored != "" {
			continue
		}
		if err := rules.CheckID(event.ID); err != nil {
			return nil, fmt.Errorf("event id %w", err)
		}
		if err := event.Report.Validate(); err != nil {
			return nil, err
		}
	}
	return events, nil
}

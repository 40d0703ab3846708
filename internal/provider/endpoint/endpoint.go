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
)

// An Endpoint is one URL that a provider calls.
type Endpoint struct {
	Name   string
	Source string
	provider.Adapter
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
		set[entry.Name] = &Endpoint{Name: entry.Name, Source: cmp.Or(adapter.Settings.Source, entry.Name), Adapter: adapter}
	}
	return set, errors.Join(problems...)
}

// Names returns the endpoints' names, sorted.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// HasSync reports whether some endpoint's provider is synchronous, so that ingest needs the database.
func (s Set) HasSync() bool {
	return slices.ContainsFunc(s.Names(), func(name string) bool { return s[name].Sync != nil })
}

// HasSecretPath reports whether the endpoint is served at /webhooks/NAME/SECRET.
func (e *Endpoint) HasSecretPath() bool { return e.Webhook != nil && e.Webhook.SecretInPath }

// Connect returns a client of the provider's API, or nil if the endpoint has none. For observe, see
// [provider.NewHTTPClient].
func (e *Endpoint) Connect(env config.Env, observe func(status int)) (*provider.Client, error) {
	if e.API == nil {
		return nil, nil
	}
	client, err := e.API.Connect(env, provider.NewHTTPClient(e.API.API, observe))
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	return client, nil
}

// Confirms reports whether money that the endpoint's webhooks report counts only once the API agrees.
func (e *Endpoint) Confirms() bool { return e.API != nil && e.API.Confirm }

// Read turns a verified webhook into events, and holds them to the limits that all providers share.
func (e *Endpoint) Read(message provider.Message) ([]provider.Event, error) {
	if e.Webhook == nil {
		return nil, errors.New("the endpoint's provider sends no webhooks")
	}
	events, err := e.Webhook.Read(message)
	if err != nil {
		return nil, err
	}
	for i, ev := range events {
		if err := validate(ev); err != nil {
			return nil, err
		}
		if e.Confirms() && ev.Ignored == "" && ev.Lookup == nil {
			events[i].Report = ev.Report.RequireConfirmation()
		}
	}
	return events, nil
}

func validate(ev provider.Event) error {
	if ev.Ignored != "" {
		return nil
	}
	if err := payment.CheckID(ev.ID); err != nil {
		return fmt.Errorf("event id %w", err)
	}
	if ev.Lookup == nil {
		return ev.Report.Validate()
	}
	if err := payment.CheckID(ev.Lookup.ID); err != nil {
		return fmt.Errorf("object id %w", err)
	}
	return nil
}

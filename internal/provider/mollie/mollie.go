// Package mollie adapts Mollie's signed events, its classic webhooks and its API.
//
// A payment is one of Mollie's. A signed event may hold a snapshot. A classic webhook is unsigned and holds only an id, so all
// it does is have that payment read from the API.
package mollie

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

// Each classic webhook costs a request to the API, so those always have a rate limit.
const defaultClassicRateLimit = 100

// The values of the setting "renewals".
const (
	ignoreRenewals = "ignore"
	renewalOrders  = "orders"
)

type settings struct {
	config.Signed `yaml:",inline"`
	Classic       bool        `yaml:"classic"`
	EventTypes    []string    `yaml:"event_types"`
	OrderIDKey    config.Keys `yaml:"order_id_key"`
	// PlainMetadata says that metadata which is a string or a number is the order's id.
	PlainMetadata   bool              `yaml:"plain_metadata"`
	RequireMetadata map[string]string `yaml:"require_metadata"`
	Renewals        config.Enum       `yaml:"renewals"`
	API             *config.API       `yaml:"api"`
}

type adapter struct {
	settings settings
	mode     string // as Mollie's entities and keys name it
	types    provider.TypeFilter
}

// New makes the adapter of a "mollie" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{OrderIDKey: config.Keys{"order_id"}, Renewals: ignoreRenewals})
	if err != nil {
		return provider.Adapter{}, err
	}
	s.Source = cmp.Or(s.Source, "mollie") // so that a classic and a signed endpoint meet at the same payments
	a := &adapter{settings: s, mode: "test"}
	if live {
		a.mode = "live"
	}
	adapter := provider.Adapter{
		Settings: s.Common, Types: slices.Sorted(maps.Keys(resources)), Secrets: s.Secrets, NewVerifier: newVerifier,
		Webhook: &provider.Webhook{
			Headers: []string{signatureHeader}, Key: a.Key, Read: a.Read, Simulate: a.Simulate,
			Flows: []provider.Flow{provider.FlowRenewal, provider.FlowDelayed},
		},
	}
	if s.Classic {
		adapter.Settings.RateLimit = cmp.Or(s.RateLimit, defaultClassicRateLimit)
		adapter.Types, adapter.NewVerifier = []string{typeClassic}, provider.VerifyPathSecret
		adapter.Webhook = &provider.Webhook{SecretInPath: true, Key: classicID, Read: readClassic, Simulate: simulateClassic}
	}
	a.types, err = provider.NewTypeFilter(endpoint, adapter.Types, s.EventTypes)
	if s.API != nil {
		err = errors.Join(err, s.API.Complete(endpoint, defaultBaseURL, live))
		adapter.API = &provider.API{API: *s.API, Connect: a.connect}
	}
	return adapter, errors.Join(err,
		endpoint.Require("classic", !s.Classic || s.API != nil, "needs api, as in: api: {key_env: MOLLIE_API_KEY}"),
		endpoint.Require("order_id_key", s.OrderIDKey.Valid(), "must be a name, or a list of 1 to 10 names"),
		endpoint.Require("renewals", s.Renewals == ignoreRenewals || s.Renewals == renewalOrders, "must be ignore or orders"))
}

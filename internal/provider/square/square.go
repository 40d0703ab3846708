// Package square adapts Square's webhooks and its API.
//
// A payment is one of Square's. Every event holds a snapshot of a payment, a refund or a dispute, whose status says what
// happened; the event's type does not.
package square

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

// orderIDFields are those of a payment that can hold the shop's id. The last is Square's own, for a shop that registers that.
var orderIDFields = []string{"reference_id", "note", "order_id"}

type settings struct {
	config.Signed `yaml:",inline"`
	URL           string      `yaml:"url"` // as it is registered at Square
	EventTypes    []string    `yaml:"event_types"`
	OrderIDKey    config.Keys `yaml:"order_id_key"`
	Accounts      []string    `yaml:"accounts"`  // empty for any
	Locations     []string    `yaml:"locations"` // the same
	API           *config.API `yaml:"api"`
}

type adapter struct {
	settings settings
	name     string
	live     bool
	types    provider.TypeFilter
}

// New makes the adapter of a "square" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{OrderIDKey: config.Keys{"reference_id"}})
	if err != nil {
		return provider.Adapter{}, err
	}
	s.Source = cmp.Or(s.Source, "square") // its ids are unique worldwide
	a := &adapter{settings: s, name: endpoint.Name, live: live}
	adapter := provider.Adapter{
		Settings: s.Common, Types: slices.Sorted(maps.Keys(entities)),
		Secrets: s.Secrets, NewVerifier: verifierFor(s.URL), Mistakes: a.wrongURLs, Check: a.checkURL,
		Webhook: &provider.Webhook{Headers: []string{signatureHeader}, Key: a.Key, Read: a.Read, Simulate: a.Simulate},
	}
	a.types, err = provider.NewTypeFilter(endpoint, adapter.Types, s.EventTypes)
	if s.API != nil {
		err = errors.Join(err, s.API.Complete(endpoint, baseURLs[live], live))
		adapter.API = &provider.API{API: *s.API, Connect: a.connect}
	}
	address, malformed := url.Parse(s.URL)
	return adapter, errors.Join(err,
		endpoint.Require("url", malformed == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http"),
			"must be the notification URL exactly as Square has it, such as https://shop.example/webhooks/"+endpoint.Name),
		endpoint.Require("order_id_key", s.OrderIDKey.Among(orderIDFields), "must be reference_id, note or order_id, or a list of those"))
}

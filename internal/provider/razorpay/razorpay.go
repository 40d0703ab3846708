// Package razorpay adapts Razorpay's webhooks and its API.
//
// A payment is one of Razorpay's, and so one attempt at an order. Every event holds a snapshot of it, beside
// the order, payment link, invoice, subscription, refund or dispute that the event is about.
package razorpay

import (
	"errors"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// No time is signed but the event's own, so only deduplication stops a captured request.
var scheme = signature.HMAC{SignatureHeader: "X-Razorpay-Signature", BodyOnly: true}

// The values of the setting "renewals".
const (
	ignoreRenewals = "ignore"
	renewalOrders  = "orders"
)

type settings struct {
	config.Signed   `yaml:",inline"`
	EventTypes      []string          `yaml:"event_types"`
	OrderIDKey      config.Keys       `yaml:"order_id_key"`
	RequireMetadata map[string]string `yaml:"require_metadata"`
	Accounts        []string          `yaml:"accounts"` // empty for any
	Renewals        config.Enum       `yaml:"renewals"`
	API             *apiSettings      `yaml:"api"`
}

type adapter struct {
	settings settings
	types    provider.TypeFilter
}

// New makes the adapter of a "razorpay" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{OrderIDKey: config.Keys{"order_id"}, Renewals: ignoreRenewals})
	if err != nil {
		return provider.Adapter{}, err
	}
	a := &adapter{settings: s}
	adapter := provider.Adapter{
		Settings: s.Common, Types: slices.Sorted(maps.Keys(subjects)),
		Secrets: s.Secrets, NewVerifier: provider.VerifyScheme(scheme, signature.DefaultTolerance),
		Webhook: &provider.Webhook{Headers: scheme.Headers(), Key: a.Key, Read: a.Read, Simulate: a.Simulate},
	}
	a.types, err = provider.NewTypeFilter(endpoint, adapter.Types, s.EventTypes)
	if s.API != nil {
		err = errors.Join(err, s.API.complete(endpoint, live))
		adapter.API = &provider.API{API: s.API.API, Connect: a.connect}
	}
	return adapter, errors.Join(err,
		endpoint.Require("order_id_key", s.OrderIDKey.Valid(), "may not be empty, and is a name or a list of up to 10"),
		endpoint.Require("renewals", s.Renewals == ignoreRenewals || s.Renewals == renewalOrders, "must be ignore or orders"))
}

// Package razorpay adapts Razorpay's webhooks and its API.
//
// A payment is one of Razorpay's, and so one attempt at an order. Every event holds a snapshot of it, beside
// the order, refund or dispute that the event is about.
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

type settings struct {
	config.Common   `yaml:",inline"`
	EventTypes      []string          `yaml:"event_types"`
	OrderIDKey      string            `yaml:"order_id_key"`
	RequireMetadata map[string]string `yaml:"require_metadata"`
	Accounts        []string          `yaml:"accounts"` // empty for any
	API             *apiSettings      `yaml:"api"`
}

type adapter struct {
	settings settings
	types    provider.TypeFilter
}

var _ provider.Webhook = (*adapter)(nil)

// New makes the adapter of a "razorpay" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{OrderIDKey: "order_id"})
	if err != nil {
		return nil, err
	}
	a := &adapter{settings: s}
	a.types, err = provider.NewTypeFilter(endpoint, a.Types(), s.EventTypes)
	if s.API != nil {
		err = errors.Join(err, s.API.complete(endpoint, live))
	}
	return a, errors.Join(err, endpoint.Require("order_id_key", s.OrderIDKey != "", "may not be empty"))
}

func (a *adapter) Settings() config.Common { return a.settings.Common }

func (*adapter) Types() []string { return slices.Sorted(maps.Keys(subjects)) }

func (*adapter) Headers() []string { return scheme.Headers() }

func (*adapter) Verifier(secrets []signature.Secret) (provider.Verifier, error) {
	return signature.NewVerifier(scheme, signature.DefaultTolerance, secrets...)
}

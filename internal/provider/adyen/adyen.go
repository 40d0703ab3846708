// Package adyen adapts Adyen's Standard webhooks, in JSON.
//
// A payment is the pspReference of an AUTHORISATION, and later items find it by their originalReference. Only
// eight fields of an item are signed. The others can hold an order back, and do more only if the request had Basic auth.
package adyen

import (
	"errors"
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

// The values of the setting "capture".
const (
	automatic = "automatic"
	manual    = "manual"
)

type settings struct {
	config.Signed `yaml:",inline"`
	// Capture is how the account captures. No signed field tells, and a guess would ship on a mere hold or never.
	Capture config.Enum `yaml:"capture"`
	// ImmediateMethods are the payment methods that have no separate capture, even under manual capture.
	ImmediateMethods []string `yaml:"immediate_methods"`
	// ManualMethods need a capture even under automatic capture, as payLaterMethods do.
	ManualMethods []string `yaml:"manual_methods"`
	// OrderIDKey names the metadata that holds the order's id, where merchantReference does not.
	OrderIDKey config.Keys         `yaml:"order_id_key"`
	EventTypes []string            `yaml:"event_types"`
	Accounts   []string            `yaml:"accounts"` // empty for any
	BasicAuth  *provider.BasicAuth `yaml:"basic_auth"`
}

type adapter struct {
	settings settings
	live     bool
	types    provider.TypeFilter
}

// New makes the adapter of an "adyen" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{})
	if err != nil {
		return provider.Adapter{}, err
	}
	a := &adapter{settings: s, live: live}
	adapter := provider.Adapter{
		Settings: s.Common, Types: slices.Concat(paymentCodes, slices.Sorted(maps.Keys(disputeCodes))),
		Secrets: s.Secrets, NewVerifier: newVerifier, BasicAuth: s.BasicAuth, Reports: a.reports(),
		// It stores no headers: the signatures are in the body.
		Webhook: &provider.Webhook{Key: a.Key, Read: a.Read, Split: a.Split, Ack: "[accepted]", Simulate: a.Simulate},
	}
	a.types, err = provider.NewTypeFilter(endpoint, adapter.Types, s.EventTypes)
	if s.BasicAuth != nil {
		err = errors.Join(err, s.BasicAuth.Validate(endpoint))
	}
	return adapter, errors.Join(err,
		endpoint.Require("capture", s.Capture == automatic || s.Capture == manual,
			"must be automatic or manual, as the merchant account is set: Adyen's events do not tell"),
		endpoint.Require("immediate_methods", len(s.ImmediateMethods) == 0 || s.BasicAuth != nil,
			"needs basic_auth, since Adyen does not sign the payment method"),
		endpoint.Require("manual_methods", !slices.Contains(s.ManualMethods, ""), "may not hold an empty name"),
		endpoint.Require("order_id_key", s.OrderIDKey == nil || s.OrderIDKey.Valid(), "must be a name, or a list of 1 to 10 names"),
		endpoint.Require("order_id_key", s.OrderIDKey == nil || s.BasicAuth != nil, "needs basic_auth, since Adyen does not sign metadata"))
}

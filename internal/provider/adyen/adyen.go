// Package adyen adapts Adyen's Standard webhooks, in JSON.
//
// A payment is the pspReference of an AUTHORISATION, and later items find it by their originalReference. Only
// eight fields of an item are signed. The others are read only where Basic auth has vouched for the request.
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
	config.Common `yaml:",inline"`
	// Capture is how the account captures. No signed field tells, and a guess would ship on a mere hold or never.
	Capture config.Enum `yaml:"capture"`
	// ImmediateMethods are the payment methods that have no separate capture, even under manual capture.
	ImmediateMethods []string        `yaml:"immediate_methods"`
	EventTypes       []string        `yaml:"event_types"`
	Accounts         []string        `yaml:"accounts"` // empty for any
	BasicAuth        *provider.Login `yaml:"basic_auth"`
}

type adapter struct {
	settings settings
	live     bool
	types    provider.TypeFilter
}

var (
	_ provider.Webhook      = (*adapter)(nil)
	_ provider.Batcher      = (*adapter)(nil)
	_ provider.Acknowledger = (*adapter)(nil)
	_ provider.Guarded      = (*adapter)(nil)
)

// New makes the adapter of an "adyen" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{})
	if err != nil {
		return nil, err
	}
	a := &adapter{settings: s, live: live}
	a.types, err = provider.NewTypeFilter(endpoint, a.Types(), s.EventTypes)
	if s.BasicAuth != nil {
		err = errors.Join(err, s.BasicAuth.Validate(endpoint))
	}
	return a, errors.Join(err,
		endpoint.Require("capture", s.Capture == automatic || s.Capture == manual,
			"must be automatic or manual, as the merchant account is set: Adyen's events do not tell"),
		endpoint.Require("immediate_methods", len(s.ImmediateMethods) == 0 || s.BasicAuth != nil,
			"needs basic_auth, since Adyen does not sign the payment method"))
}

func (a *adapter) Settings() config.Common { return a.settings.Common }

func (a *adapter) Login() *provider.Login { return a.settings.BasicAuth }

func (*adapter) Types() []string {
	return slices.Concat(paymentCodes, slices.Sorted(maps.Keys(disputeCodes)))
}

// Headers keeps none: the signatures are in the body.
func (*adapter) Headers() []string { return nil }

func (*adapter) Acknowledgement() string { return "[accepted]" }

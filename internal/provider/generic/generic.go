// Package generic adapts any sender of JSON that signs with a plain HMAC or as Standard Webhooks. A mapping
// says how its bodies are read, and Tillwire's own payload is the default one.
package generic

import (
	"errors"
	"net/http"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// Settings are the keys that both providers have.
type Settings struct {
	config.Signed `yaml:",inline"`
	Tolerance     config.Duration  `yaml:"tolerance"`
	EventTypes    []string         `yaml:"event_types"`
	OrderIDKey    config.Keys      `yaml:"order_id_key"`
	Mapping       *mappingSettings `yaml:"mapping"`
}

type hmacSettings struct {
	Settings        `yaml:",inline"`
	SignatureHeader string      `yaml:"signature_header"`
	SignaturePrefix string      `yaml:"signature_prefix"`
	TimestampHeader string      `yaml:"timestamp_header"`
	Encoding        config.Enum `yaml:"encoding"`
	BodyOnly        bool        `yaml:"body_only"`
}

var defaults = Settings{Tolerance: config.Duration{Duration: signature.DefaultTolerance}, OrderIDKey: config.Keys{string(fieldOrder)}}

// NewStandard makes the adapter of a "standard" endpoint.
func NewStandard(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	settings, err := config.Settings(endpoint, defaults)
	if err != nil {
		return provider.Adapter{}, err
	}
	return newAdapter(endpoint, settings, true, signature.Standard{})
}

// NewHMAC makes the adapter of an "hmac" endpoint.
func NewHMAC(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	settings, err := config.Settings(endpoint, hmacSettings{Settings: defaults, Encoding: "hex"})
	if err != nil {
		return provider.Adapter{}, err
	}
	const headerRule = "must be a header's name, and not of one that carries credentials"
	if err := errors.Join(
		endpoint.Require("encoding", settings.Encoding == "hex" || settings.Encoding == "base64", "must be hex or base64"),
		endpoint.Require("signature_header", mayBeKept(settings.SignatureHeader), headerRule),
		endpoint.Require("timestamp_header", mayBeKept(settings.TimestampHeader), headerRule),
	); err != nil {
		return provider.Adapter{}, err
	}
	return newAdapter(endpoint, settings.Settings, false, signature.HMAC{
		SignatureHeader: settings.SignatureHeader,
		TimestampHeader: settings.TimestampHeader,
		Prefix:          settings.SignaturePrefix,
		Base64:          settings.Encoding == "base64",
		BodyOnly:        settings.BodyOnly,
	})
}

// mayBeKept reports whether a header may go to the topic. Empty is the default header.
func mayBeKept(header string) bool {
	credentials := []string{"Authorization", "Proxy-Authorization", "Cookie"}
	return header == "" || httpguts.ValidHeaderFieldName(header) && !slices.Contains(credentials, http.CanonicalHeaderKey(header))
}

type adapter struct {
	scheme  signature.Scheme
	mapping *mapping
	types   provider.TypeFilter
}

// newAdapter makes either provider's adapter. For headerID, see [newMapping].
func newAdapter(endpoint config.Endpoint, s Settings, headerID bool, scheme signature.Scheme) (provider.Adapter, error) {
	mapping, err := newMapping(endpoint, s, headerID)
	if err != nil {
		return provider.Adapter{}, err
	}
	types, err := provider.NewTypeFilter(endpoint, mapping.theirTypes(), s.EventTypes)
	a := &adapter{scheme: scheme, mapping: mapping, types: types}
	return provider.Adapter{
		Settings: s.Common, Types: mapping.theirTypes(),
		Secrets: s.Secrets, NewVerifier: provider.VerifyScheme(scheme, s.Tolerance.Duration),
		Webhook: &provider.Webhook{
			Headers: scheme.Headers(), Key: a.Key, Read: a.Read, Simulate: a.Simulate,
			Flows: []provider.Flow{provider.FlowTrial, provider.FlowRenewal, provider.FlowDelayed},
		},
	}, errors.Join(err, endpoint.Require("tolerance", s.Tolerance.Duration > 0, "must be above zero"))
}

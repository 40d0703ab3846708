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
	config.Common `yaml:",inline"`
	Tolerance     config.Duration  `yaml:"tolerance"`
	EventTypes    []string         `yaml:"event_types"`
	OrderIDKey    string           `yaml:"order_id_key"`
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

var defaults = Settings{Tolerance: config.Duration{Duration: signature.DefaultTolerance}, OrderIDKey: "order_id"}

// NewStandard makes the adapter of a "standard" endpoint.
func NewStandard(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	settings, err := config.Settings(endpoint, defaults)
	if err != nil {
		return nil, err
	}
	return newAdapter(endpoint, settings, signature.Standard{})
}

// NewHMAC makes the adapter of an "hmac" endpoint.
func NewHMAC(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	settings, err := config.Settings(endpoint, hmacSettings{Settings: defaults, Encoding: "hex"})
	if err != nil {
		return nil, err
	}
	const headerRule = "must be a header's name, and not of one that carries credentials"
	if err := errors.Join(
		endpoint.Require("encoding", settings.Encoding == "hex" || settings.Encoding == "base64", "must be hex or base64"),
		endpoint.Require("signature_header", mayBeKept(settings.SignatureHeader), headerRule),
		endpoint.Require("timestamp_header", mayBeKept(settings.TimestampHeader), headerRule),
	); err != nil {
		return nil, err
	}
	return newAdapter(endpoint, settings.Settings, signature.HMAC{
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
	settings Settings
	scheme   signature.Scheme
	mapping  *mapping
	types    provider.TypeFilter
}

func newAdapter(endpoint config.Endpoint, settings Settings, scheme signature.Scheme) (provider.Webhook, error) {
	_, headerID := scheme.(signature.Standard)
	mapping, err := newMapping(endpoint, settings, headerID)
	if err != nil {
		return nil, err
	}
	types, err := provider.NewTypeFilter(endpoint, mapping.theirTypes(), settings.EventTypes)
	return &adapter{settings: settings, scheme: scheme, mapping: mapping, types: types}, errors.Join(err,
		endpoint.Require("tolerance", settings.Tolerance.Duration > 0, "must be above zero"))
}

func (a *adapter) Settings() config.Common { return a.settings.Common }

func (a *adapter) Types() []string { return a.mapping.theirTypes() }

func (a *adapter) Headers() []string { return a.scheme.Headers() }

func (a *adapter) Verifier(secrets []signature.Secret) (provider.Verifier, error) {
	return signature.NewVerifier(a.scheme, a.settings.Tolerance.Duration, secrets...)
}

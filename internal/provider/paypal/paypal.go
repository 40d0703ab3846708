// Package paypal adapts PayPal's REST webhooks and its API, for Orders and Payments v2.
//
// A payment is an authorization, whose captures are aliases of it, or else a capture that needed none. Refunds and disputes name
// only the capture. PayPal's order is no payment: it can have several attempts, and pay for several of the shop's orders.
package paypal

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
)

// simulatorWebhookID is what PayPal's simulator signs, for anyone who asks.
const simulatorWebhookID = "WEBHOOK_ID"

var (
	webhookID     = regexp.MustCompile(`^[\w-]{1,100}$`)
	orderIDFields = []string{"custom_id", "invoice_id"}
)

type settings struct {
	config.Common   `yaml:",inline"`
	WebhookID       string       `yaml:"webhook_id"`
	CertificateFile string       `yaml:"certificate_file"`
	EventTypes      []string     `yaml:"event_types"`
	OrderIDKey      config.Keys  `yaml:"order_id_key"`
	API             *apiSettings `yaml:"api"`
	Confirm         bool         `yaml:"confirm"`
}

type adapter struct {
	settings     settings
	live         bool
	types        provider.TypeFilter
	file         *certificateFile // nil if certificates are fetched
	certificates *certificates
}

// New makes the adapter of a "paypal" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{OrderIDKey: slices.Clone(orderIDFields)})
	if err != nil {
		return provider.Adapter{}, err
	}
	s.Source = cmp.Or(s.Source, "paypal") // its ids are unique worldwide
	a := &adapter{settings: s, live: live, certificates: newCertificates(live)}
	adapter := provider.Adapter{
		Settings: s.Common, Types: slices.Sorted(maps.Keys(resources)), NewVerifier: a.verifierFor(s.WebhookID), Mistakes: a.mistakes,
		Webhook: &provider.Webhook{
			Headers: []string{idHeader, timeHeader, signatureHeader, algorithmHeader, certificateHeader}, TransmissionHeader: idHeader,
			Read: a.Read, Simulate: a.Simulate,
		},
	}
	if s.CertificateFile != "" {
		a.file = newCertificateFile(endpoint.Path(s.CertificateFile))
		adapter.KeyFile, adapter.Check = &provider.KeyFile{Path: a.file.path, Generate: NewTestKey}, func() []provider.Gap { return a.file.check(live) }
	}
	a.types, err = provider.NewTypeFilter(endpoint, adapter.Types, s.EventTypes)
	if s.API != nil {
		err = errors.Join(err, s.API.Complete(endpoint, baseURLs[live], live),
			endpoint.Require("api.client_id", s.API.ClientID != "", "is missing; api.key_env names the secret that goes with it"))
		adapter.API = &provider.API{API: s.API.API, Confirm: s.Confirm, Connect: a.connect}
	}
	return adapter, errors.Join(err,
		endpoint.Require("webhook_id", webhookID.MatchString(s.WebhookID), "must be the id that PayPal gave the webhook, such as 1AB23456CD789012E"),
		endpoint.Require("webhook_id", !live || s.WebhookID != simulatorWebhookID, "is that of PayPal's simulator, through which anyone could send events"),
		endpoint.Require("order_id_key", s.OrderIDKey.Among(orderIDFields), "must be custom_id or invoice_id, or a list of those"),
		endpoint.Require("confirm", !s.Confirm || s.API != nil, "needs api, as in: api: {client_id: ID, key_env: PAYPAL_CLIENT_SECRET}"))
}

// Package stripe adapts Stripe's events, of any API version.
//
// A payment is a PaymentIntent, and its Charges and its invoice are aliases of it. An invoice, a Charge or a Checkout
// Session that has no intent is a payment of its own (ids.go). Every event is read as a snapshot of its object, never
// as an increment.
package stripe

import (
	"cmp"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

var eventTypes = []string{
	"payment_intent.created", "payment_intent.requires_action", "payment_intent.partially_funded",
	"payment_intent.processing", "payment_intent.amount_capturable_updated", "payment_intent.succeeded",
	"payment_intent.payment_failed", "payment_intent.canceled",
	"charge.pending", "charge.succeeded", "charge.captured", "charge.failed", "charge.expired",
	"charge.updated", "charge.refunded",
	"refund.created", "refund.updated", "refund.failed", "charge.refund.updated",
	"charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed",
	"charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated",
	"checkout.session.completed", "checkout.session.async_payment_succeeded",
	"checkout.session.async_payment_failed", "checkout.session.expired",
	"invoice.finalized", "invoice.sent", "invoice.updated", "invoice.payment_action_required", "invoice.payment_failed",
	"invoice.payment_succeeded", "invoice.paid", "invoice.overpaid", "invoice.voided", "invoice.marked_uncollectible",
	"invoice_payment.paid",
}

var prePaymentTypes = []string{
	"payment_intent.created", "payment_intent.requires_action",
	"invoice.finalized", "invoice.sent", "invoice.updated", "invoice.payment_action_required",
}

// The values of the setting "renewals".
const (
	renewalsAreIgnored = "ignore"
	renewalsAreOrders  = "orders"
)

type settings struct {
	config.Signed   `yaml:",inline"`
	Tolerance       config.Duration   `yaml:"tolerance"`
	EventTypes      []string          `yaml:"event_types"`
	OrderIDKey      config.Keys       `yaml:"order_id_key"`
	Renewals        config.Enum       `yaml:"renewals"`
	RequireMetadata map[string]string `yaml:"require_metadata"`
	Accounts        []string          `yaml:"accounts"`
	API             *apiSettings      `yaml:"api"`
	Confirm         bool              `yaml:"confirm"`
	// NoClientReference is for shops whose Sessions hold something else there, such as a customer's id.
	NoClientReference bool `yaml:"no_client_reference"`
}

type adapter struct {
	settings  settings
	live      bool
	types     provider.TypeFilter
	orderPath string // of the first key for the order id, in a body
}

// New makes the adapter of a "stripe" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{
		Tolerance:  config.Duration{Duration: signature.DefaultTolerance},
		OrderIDKey: config.Keys{"order_id"},
		Renewals:   renewalsAreIgnored,
	})
	if err != nil {
		return provider.Adapter{}, err
	}
	if err := endpoint.Require("order_id_key", s.OrderIDKey.Valid(), "must be a name, or a list of 1 to 10 names"); err != nil {
		return provider.Adapter{}, err
	}
	s.Source = cmp.Or(s.Source, "stripe") // its ids are unique worldwide
	types, err := provider.NewTypeFilter(endpoint, eventTypes, s.EventTypes)
	a := &adapter{settings: s, live: live, types: types, orderPath: "data.object.metadata." + gjson.Escape(s.OrderIDKey[0])}
	adapter := provider.Adapter{
		Settings: s.Common, Types: eventTypes, Reports: []provider.ReportFormat{a.balanceReport()},
		Secrets: s.Secrets, NewVerifier: provider.VerifyScheme(signature.Stripe{}, s.Tolerance.Duration),
		Webhook: &provider.Webhook{
			Headers: signature.Stripe{}.Headers(), Key: a.Key, Read: a.Read, Simulate: a.Simulate,
			PrePaymentTypes: prePaymentTypes,
			Flows:           []provider.Flow{provider.FlowInvoice, provider.FlowTrial, provider.FlowRenewal, provider.FlowDelayed},
		},
	}
	if s.API != nil {
		err = errors.Join(err, s.API.Complete(endpoint, defaultBaseURL, live))
		adapter.API = &provider.API{API: s.API.API, Confirm: s.Confirm, Connect: a.connect}
	}
	return adapter, errors.Join(err,
		endpoint.Require("confirm", !s.Confirm || s.API != nil, "needs api, as in: api: {key_env: STRIPE_API_KEY}"),
		endpoint.Require("tolerance", s.Tolerance.Duration > 0, "must be above zero"),
		endpoint.Require("renewals", s.Renewals == renewalsAreIgnored || s.Renewals == renewalsAreOrders, "must be ignore or orders"))
}

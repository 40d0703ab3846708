package endpoint

import (
	"maps"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/adyen"
	"github.com/tillwire/tillwire/internal/provider/click"
	"github.com/tillwire/tillwire/internal/provider/generic"
	"github.com/tillwire/tillwire/internal/provider/mollie"
	"github.com/tillwire/tillwire/internal/provider/payme"
	"github.com/tillwire/tillwire/internal/provider/paypal"
	"github.com/tillwire/tillwire/internal/provider/razorpay"
	"github.com/tillwire/tillwire/internal/provider/square"
	"github.com/tillwire/tillwire/internal/provider/stripe"
)

// providers is the one list that a new provider joins.
var providers = map[config.Enum]provider.Factory{
	"adyen":    adyen.New,
	"click":    click.New,
	"mollie":   mollie.New,
	"payme":    payme.New,
	"paypal":   paypal.New,
	"square":   square.New,
	"razorpay": razorpay.New,
	"hmac":     generic.NewHMAC,
	"standard": generic.NewStandard,
	"stripe":   stripe.New,
}

// Providers returns the names that an endpoint's "provider" may have, sorted.
func Providers() []config.Enum { return slices.Sorted(maps.Keys(providers)) }

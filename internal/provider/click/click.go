// Package click serves Click's SHOP API: Prepare asks whether an order may be paid, and Complete reports
// whether the card was debited.
package click

import (
	"context"
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

const currency = "UZS"

func uzs(tiyin int64) money.Amount { return money.Amount{Units: tiyin, Currency: currency} }

type settings struct {
	config.Signed `yaml:",inline"`
	ServiceID     int64 `yaml:"service_id"`
	// Tolerance is how far sign_time may be from the clock, or 0 for any distance.
	Tolerance config.Duration `yaml:"tolerance"`
	// Reservation is how long a Prepare keeps other providers off its order. It can be completed later too.
	Reservation config.Duration `yaml:"reservation"`
	API         *apiSettings    `yaml:"api"`
}

type adapter struct{ settings settings }

// New makes the adapter of a "click" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{Reservation: config.Duration{Duration: 15 * time.Minute}})
	if err != nil {
		return provider.Adapter{}, err
	}
	a := &adapter{settings: s}
	adapter := provider.Adapter{
		Settings: s.Common, Types: eventTypes,
		Secrets: s.Secrets, NewVerifier: a.newVerifier,
		// Click publishes no list of its addresses. Nothing expires: a reservation lapses by itself, and its
		// attempt must stay able to complete.
		Sync: &provider.Sync{Handle: a.Handle, Reject: reject, Facts: factsOf, Simulate: a.Simulate},
	}
	if s.API != nil {
		err = errors.Join(s.API.Complete(endpoint, defaultBaseURL, live),
			endpoint.Require("api.merchant_user_id", s.API.MerchantUserID > 0, "must be the merchant user's id from the Click cabinet"))
		adapter.API = &provider.API{API: s.API.API, Connect: a.connect}
	}
	return adapter, errors.Join(err,
		endpoint.Require("service_id", s.ServiceID > 0, "must be the service's id from the Click cabinet"))
}

func (a *adapter) newVerifier(secrets []signature.Secret) (provider.Verifier, error) {
	return func(_ context.Context, r provider.Request) error { return a.verify(secrets, r.Body, r.ReceivedAt) }, nil
}

func (a *adapter) verify(secrets []signature.Secret, body []byte, now time.Time) error {
	r, ok := a.parse(body)
	if !ok {
		return signature.ErrMalformed
	}
	given := []byte(strings.ToLower(r.form.Get("sign_string")))
	if !provider.AnyLive(secrets, now, func(secret string) bool {
		return subtle.ConstantTimeCompare(given, []byte(sign(r.form, secret))) == 1
	}) {
		return signature.ErrMismatch
	}
	if tolerance := a.settings.Tolerance.Duration; tolerance > 0 && now.Sub(r.signedAt).Abs() > tolerance {
		return signature.ErrTimestamp
	}
	return nil
}

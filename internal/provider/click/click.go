// Package click serves Click's SHOP API: Prepare asks whether an order may be paid, and Complete tells
// whether the card was debited.
package click

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

const currency = "UZS"

type settings struct {
	config.Common `yaml:",inline"`
	ServiceID     int64 `yaml:"service_id"`
	// Tolerance is how far sign_time may be from the clock, or 0 for any distance.
	Tolerance config.Duration `yaml:"tolerance"`
	// Reservation is how long a Prepare keeps other providers off its order. It can be completed later too.
	Reservation config.Duration `yaml:"reservation"`
	API         *apiSettings    `yaml:"api"`
}

type adapter struct{ settings settings }

var _ provider.Dialogue = (*adapter)(nil)

// New makes the adapter of a "click" endpoint.
func New(endpoint config.Endpoint, live bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{Reservation: config.Duration{Duration: 15 * time.Minute}})
	if err != nil {
		return nil, err
	}
	if s.API != nil {
		err = errors.Join(s.API.Complete(endpoint, defaultBaseURL, live),
			endpoint.Require("api.merchant_user_id", s.API.MerchantUserID > 0, "must be the merchant user's id from the Click cabinet"))
	}
	return &adapter{settings: s}, errors.Join(err,
		endpoint.Require("service_id", s.ServiceID > 0, "must be the service's id from the Click cabinet"))
}

func (a *adapter) Settings() config.Common { return a.settings.Common }

// Admits takes any address: Click publishes no list.
func (*adapter) Admits(netip.Addr) bool { return true }

func (a *adapter) Verifier(secrets []signature.Secret) (provider.Verifier, error) {
	return verifier{a, secrets}, nil
}

type verifier struct {
	*adapter
	secrets []signature.Secret
}

func (v verifier) Verify(_ http.Header, body []byte, now time.Time) error {
	r, ok := v.parse(body)
	if !ok {
		return signature.ErrMalformed
	}
	given := []byte(strings.ToLower(r.form.Get("sign_string")))
	if !provider.AnyLive(v.secrets, now, func(secret string) bool {
		return subtle.ConstantTimeCompare(given, []byte(sign(r.form, secret))) == 1
	}) {
		return signature.ErrMismatch
	}
	if tolerance := v.settings.Tolerance.Duration; tolerance > 0 && now.Sub(r.signedAt).Abs() > tolerance {
		return signature.ErrTimestamp
	}
	return nil
}

// Package payme serves Payme's Merchant API: JSON-RPC calls with Basic auth, each answered from the
// transaction that it names.
package payme

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

func uzs(tiyin int64) money.Amount { return money.Amount{Units: tiyin, Currency: "UZS"} }

type settings struct {
	config.Signed `yaml:",inline"`
	Login         string      `yaml:"login"`
	OrderIDKey    config.Keys `yaml:"order_id_key"`
	AllowFrom     []string    `yaml:"allow_from"`
	// HeldCode answers a second transaction for an order. Payme's own pages and samples disagree on it.
	HeldCode int `yaml:"held_code"`
}

type adapter struct{ settings settings }

// New makes the adapter of a "payme" endpoint.
func New(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{Login: "Paycom", OrderIDKey: config.Keys{"order_id"}, HeldCode: codeOrderHeld})
	if err != nil {
		return provider.Adapter{}, err
	}
	a := &adapter{settings: s}
	sync := &provider.Sync{Handle: a.Handle, Reject: reject, Facts: factsOf, Expire: expire, Simulate: a.Simulate}
	problems := []error{
		endpoint.Require("login", s.Login != "" && !strings.Contains(s.Login, ":"), "may neither be empty nor hold a colon"),
		endpoint.Require("order_id_key", s.OrderIDKey.Valid(), "may not be empty, and is a name or a list of up to 10"),
		endpoint.Require("held_code", s.HeldCode == codeForbidden || codeOrderHeld <= s.HeldCode && s.HeldCode <= codeNoOrder,
			"must be -31008, or from -31099 to -31050"),
	}
	for i, text := range s.AllowFrom {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		sync.AllowedFrom = append(sync.AllowedFrom, network)
		problems = append(problems, endpoint.Require(fmt.Sprintf("allow_from[%d]", i), err == nil,
			"must be an address or a network, such as 185.234.113.0/28"))
	}
	return provider.Adapter{Settings: s.Common, Types: allEventTypes, Secrets: s.Secrets, NewVerifier: a.newVerifier, Sync: sync}, errors.Join(problems...)
}

// newVerifier checks only the credentials, since a call's body is not signed.
func (a *adapter) newVerifier(keys []signature.Secret) (provider.Verifier, error) {
	return provider.VerifyBasicAuth(a.settings.Login, keys), nil
}

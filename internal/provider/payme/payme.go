// Package payme serves Payme's Merchant API: JSON-RPC calls with Basic auth, each answered from the
// transaction that it names.
package payme

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// Amounts are tiyin, which are this currency's minor units.
const currency = "UZS"

type settings struct {
	config.Common `yaml:",inline"`
	Login         string   `yaml:"login"`
	OrderIDKey    string   `yaml:"order_id_key"`
	AllowFrom     []string `yaml:"allow_from"`
	// HeldCode answers a second transaction for an order. Payme's own pages and samples disagree on it.
	HeldCode int `yaml:"held_code"`
}

type adapter struct {
	settings settings
	allowed  []netip.Prefix
}

var _ provider.Dialogue = (*adapter)(nil)

// New makes the adapter of a "payme" endpoint.
func New(endpoint config.Endpoint, _ bool) (provider.Adapter, error) {
	s, err := config.Settings(endpoint, settings{Login: "Paycom", OrderIDKey: "order_id", HeldCode: codeOrderHeld})
	if err != nil {
		return nil, err
	}
	a := &adapter{settings: s}
	problems := []error{
		endpoint.Require("login", s.Login != "" && !strings.Contains(s.Login, ":"), "may neither be empty nor hold a colon"),
		endpoint.Require("order_id_key", s.OrderIDKey != "", "may not be empty"),
		endpoint.Require("held_code", s.HeldCode == codeForbidden || codeOrderHeld <= s.HeldCode && s.HeldCode <= codeNoOrder,
			"must be -31008, or from -31099 to -31050"),
	}
	for i, text := range s.AllowFrom {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		a.allowed = append(a.allowed, network)
		problems = append(problems, endpoint.Require(fmt.Sprintf("allow_from[%d]", i), err == nil,
			"must be an address or a network, such as 185.234.113.0/28"))
	}
	return a, errors.Join(problems...)
}

func (a *adapter) Settings() config.Common { return a.settings.Common }

func (a *adapter) Admits(from netip.Addr) bool {
	return len(a.allowed) == 0 || slices.ContainsFunc(a.allowed, func(network netip.Prefix) bool { return network.Contains(from) })
}

// Verifier checks the credentials, which are all that vouches for a call: its body is not signed.
func (a *adapter) Verifier(keys []signature.Secret) (provider.Verifier, error) {
	return provider.BasicAuth{Username: a.settings.Login, Passwords: keys}, nil
}

package config

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/goccy/go-yaml/ast"

	"github.com/tillwire/tillwire/internal/core/event"
)

// An Endpoint is one entry under "endpoints". Which keys it may have depends on its provider, whose
// package reads them with [Settings].
type Endpoint struct {
	Section
	Name     string
	Provider Enum
}

// Common holds the keys that every endpoint has. A provider's settings embed it inline, or [Signed].
type Common struct {
	Provider Enum `yaml:"provider"`
	// Source is the namespace of the provider's ids. Endpoints that get the same events must share one.
	Source string `yaml:"source"`
	// RateLimit is the most valid requests a second that one ingest process takes, or 0 for no limit.
	RateLimit int `yaml:"rate_limit"`
}

// Signed is [Common] for a provider that shares a secret with the shop. Its endpoints must list one.
type Signed struct {
	Common  `yaml:",inline"`
	Secrets []Secret `yaml:"secrets"`
}

// A Secret names the variable that holds a secret.
type Secret struct {
	Env      string `yaml:"env"`
	NotAfter Time   `yaml:"not_after"`
}

const nameRule = "takes 1 to 64 letters, digits, '_' and '-'"

var name = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func newEndpoint(endpointName string, section Section) (Endpoint, error) {
	endpoint := Endpoint{Section: section, Name: endpointName}
	if !name.MatchString(endpointName) || endpointName == event.LocalSource {
		section.path = "endpoints."
		return endpoint, section.Require("", false, fmt.Sprintf("has %q, but a name %s, and is not %q", endpointName, nameRule, event.LocalSource))
	}
	var keys map[string]ast.Node
	if section.node != nil {
		if err := section.decoder.DecodeFromNode(section.node, &keys); err != nil {
			return endpoint, section.explain(err)
		}
	}
	if keys["provider"] == nil {
		return endpoint, section.Require("provider", false, "is missing")
	}
	if err := section.decoder.DecodeFromNode(keys["provider"], &endpoint.Provider); err != nil {
		return endpoint, section.explain(err)
	}
	return endpoint, nil
}

// Settings reads an endpoint's keys over a provider's defaults. A key that they lack is an error.
func Settings[T interface{ validate(Section) error }](e Endpoint, defaults T) (T, error) {
	if err := e.decoder.DecodeFromNode(e.node, &defaults); err != nil {
		return defaults, e.explain(err)
	}
	return defaults, defaults.validate(e.Section)
}

func (c Common) validate(s Section) error {
	return errors.Join(
		s.Require("source", c.Source == "" || name.MatchString(c.Source), nameRule),
		s.Require("source", c.Source != event.LocalSource, "is the one that Tillwire keeps for itself"),
		within(s, "rate_limit", c.RateLimit, 0, 1_000_000),
	)
}

func (c Signed) validate(s Section) error {
	problems := []error{
		c.Common.validate(s),
		s.Require("secrets", len(c.Secrets) > 0, "must list at least one, as in: secrets: [{env: MY_SECRET}]"),
	}
	for i, secret := range c.Secrets {
		problems = append(problems, s.RequireVariable(fmt.Sprintf("secrets[%d].env", i), secret.Env))
	}
	return errors.Join(problems...)
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// A Destination is a URL to which the processors deliver status events. Only they read its secrets.
type Destination struct {
	URL     string   `yaml:"url"`
	Secrets []Secret `yaml:"secrets"`
	// Types are the events that it gets, or none for all. An event with ship is sent whatever its type.
	Types []Enum `yaml:"types"`
	// Start is where a new destination begins in the status topic: "now" or "earliest".
	Start Enum `yaml:"start"`
	// Concurrency is the most requests in flight, or 0 for 256.
	Concurrency int `yaml:"concurrency"`
	// Timeout is the wait for one answer, or 0 for 15s.
	Timeout Duration `yaml:"timeout"`
}

// Destinations holds the destinations by name.
type Destinations map[string]Destination

// Names returns the names, sorted.
func (all Destinations) Names() []string { return slices.Sorted(maps.Keys(all)) }

var eventTypes = []string{
	"order.paid", "order.restored", "order.authorized", "order.failed", "order.cancelled",
	"order.partially_refunded", "order.refunded", "order.disputed", "order.charged_back", "order.updated",
}

// complete fills in the defaults and checks the keys.
func (all Destinations) complete(root Section) error {
	var problems []error
	for _, destinationName := range all.Names() {
		if !name.MatchString(destinationName) {
			problems = append(problems, root.Require("destinations", false, fmt.Sprintf("has %q, but a name %s", destinationName, nameRule)))
			continue
		}
		d := all[destinationName]
		d.Start, d.Concurrency, d.Timeout.Duration = cmp.Or(d.Start, "now"), cmp.Or(d.Concurrency, 256), cmp.Or(d.Timeout.Duration, 15*time.Second)
		all[destinationName] = d
		problems = append(problems, d.validate(root, "destinations."+destinationName+"."))
	}
	return errors.Join(problems...)
}

func (d Destination) validate(root Section, prefix string) error {
	urlFault := d.urlFault()
	problems := []error{
		root.Require(prefix+"url", urlFault == "", urlFault),
		root.Require(prefix+"secrets", len(d.Secrets) > 0, "must list at least one, as in: secrets: [{env: MY_SECRET}]"),
		root.Require(prefix+"types", d.Types == nil || len(d.Types) > 0, "is empty; leave it out for all types"),
		root.Require(prefix+"start", d.Start == "now" || d.Start == "earliest", "must be now or earliest"),
		within(root, prefix+"concurrency", d.Concurrency, 1, 2000),
		within(root, prefix+"timeout", d.Timeout.Duration, 100*time.Millisecond, time.Minute),
	}
	for i, secret := range d.Secrets {
		problems = append(problems, root.RequireVariable(fmt.Sprintf("%ssecrets[%d].env", prefix, i), secret.Env))
	}
	for i, eventType := range d.Types {
		problems = append(problems, root.Require(fmt.Sprintf("%stypes[%d]", prefix, i),
			slices.Contains(eventTypes, string(eventType)), "must be one of "+strings.Join(eventTypes, ", ")))
	}
	return errors.Join(problems...)
}

// urlFault never quotes the URL, whose path or query may hold a credential.
func (d Destination) urlFault() string {
	u, err := url.Parse(d.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "must be an https or http URL"
	case u.User != nil:
		return "may not hold a user or a password; the receiver knows Tillwire by the signature"
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		if err := CheckDestinationAddr(addr, u.Scheme); err != nil {
			return "is refused: " + err.Error()
		}
	}
	return ""
}

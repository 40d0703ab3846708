package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"
)

// Reconcile says when unpaid orders are checked with their providers.
type Reconcile struct {
	// Interval is the time from one pass to the next.
	Interval Duration `yaml:"interval"`
	// An unpaid order is first checked when nothing has happened to it for StuckAfter, and last at GiveUpAfter.
	StuckAfter  Duration `yaml:"stuck_after"`
	GiveUpAfter Duration `yaml:"give_up_after"`
}

func (r Reconcile) validate(root Section) error {
	const year = 365 * 24 * time.Hour
	return errors.Join(
		within(root, "reconcile.interval", r.Interval.Duration, 10*time.Millisecond, 24*time.Hour),
		within(root, "reconcile.stuck_after", r.StuckAfter.Duration, 10*time.Millisecond, year),
		root.Require("reconcile.give_up_after", r.StuckAfter.Duration+2*r.Interval.Duration <= r.GiveUpAfter.Duration && r.GiveUpAfter.Duration <= year,
			"must be at least stuck_after and two intervals, and at most 365d"),
	)
}

// API holds the keys under an endpoint's "api". A provider that needs more embeds it inline.
type API struct {
	KeyEnv  string `yaml:"key_env"`
	BaseURL string `yaml:"base_url"` // empty for the provider's own
	// Rate is the most requests a second, retries included, or 0 for 5.
	Rate float64 `yaml:"rate"`
	// Timeout is the wait for one answer, or 0 for 10s.
	Timeout Duration `yaml:"timeout"`
}

// Complete fills in the defaults and checks the keys. BaseURL is the provider's own, and live the mode.
func (a *API) Complete(e Endpoint, baseURL string, live bool) error {
	a.BaseURL = strings.TrimSuffix(cmp.Or(a.BaseURL, baseURL), "/")
	a.Rate = cmp.Or(a.Rate, 5)
	a.Timeout.Duration = cmp.Or(a.Timeout.Duration, 10*time.Second)
	return errors.Join(
		e.RequireVariable("api.key_env", a.KeyEnv),
		e.Require("api.base_url", isSafeForAPIKey(a.BaseURL, live),
			"must be an https URL with no user or query; http is for loopback, or for mode: test"),
		e.Require("api.rate", 0.1 <= a.Rate && a.Rate <= 1000, "must be from 0.1 to 1000"),
		within(e.Section, "api.timeout", a.Timeout.Duration, 100*time.Millisecond, time.Minute),
	)
}

func isSafeForAPIKey(baseURL string, live bool) bool {
	u, err := url.Parse(baseURL)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && (loopback || !live)
}

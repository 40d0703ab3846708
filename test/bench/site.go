package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/harness"
)

const (
	secret = "whsec_the-benchmarks-secret"
	// All else is left at its default.
	configText = "endpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}\n"
)

// A site is one run's installation.
type site struct {
	*lab
	*harness.Installation
	db *pgx.Conn // never delayed
}

// onSite runs a measurement on a new site. If it is far, each round trip to the database takes a millisecond more.
func (l *lab) onSite(ctx context.Context, far bool, measure func(*site) error) (err error) {
	l.serial++
	s, name := &site{lab: l}, fmt.Sprint("site", l.serial)
	if s.Installation, err = l.Install(ctx, name, filepath.Join(l.dir, name)); err != nil {
		return err
	}
	s.Bin, s.Config, s.Env["SECRET"] = l.dir, configText, secret
	s.Poll = poll.Policy{Interval: 40 * time.Millisecond, Limit: 10 * time.Minute} // the interval is the resolution of a run's time
	if s.db, err = pgx.Connect(ctx, s.Database); err != nil {
		return err
	}
	defer func() {
		s.Close()
		err = cmp.Or(err, s.DeleteTopics(ctx), s.db.Close(ctx), l.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)"))
	}()
	if far {
		proxy, err := s.ProxyDatabase(ctx)
		if err != nil {
			return err
		}
		if _, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "latency", "attributes": {"latency": 1}}`)); err != nil {
			return err
		}
	}
	return measure(s)
}

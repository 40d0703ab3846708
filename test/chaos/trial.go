package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/fault"
	"github.com/tillwire/tillwire/test/chaos/load"
	"github.com/tillwire/tillwire/test/chaos/site"
)

// A trial that takes longer than this has stalled.
const trialTimeout, timeoutPerEvent = 20 * time.Minute, 3 * time.Millisecond

// A trial is one load and one plan of faults, on a site of its own.
type trial struct {
	name   string
	seed   uint64
	bin    string // the directory of the services' binaries
	plan   fault.Plan
	events int
	rate   float64
	fsync  bool
	keep   bool // its history, even if it has no anomaly

	noSteps bool
}

// A result is what is kept of a trial, as history.json.
type result struct {
	Fsync  bool
	Faults []fault.Record
	check.Verdict
	check.History
	// Recovery is the time from the end of the load and the faults until nothing was left to apply or publish.
	Recovery time.Duration
}

// run returns an error only if the trial could not be held. What the services did wrong is in the result.
func (t trial) run(ctx context.Context, dir string, servers *site.Servers) (r result, err error) {
	r.Fsync = t.fsync
	fmt.Printf("\n%s, fsync=%t\n", t.name, t.fsync)
	dir = filepath.Join(dir, t.name)
	if err := os.Mkdir(dir, 0o755); err != nil {
		return r, err
	}
	services, senders := load.Config(dir)
	s, err := site.Start(ctx, servers, site.Options{Name: t.name, Dir: dir, Bin: t.bin, Config: services, Secrets: load.Secrets, Fsync: t.fsync})
	if err != nil {
		return r, err
	}
	defer s.Close()
	traffic, err := load.New(load.Options{
		Seed: t.seed, Config: senders, Events: t.events, Rate: t.rate, IngestURLs: s.IngestURLs(), Admins: s.Admins, Told: s.Consumer.Status, NoSteps: t.noSteps,
	})
	if err != nil {
		return r, err
	}

	stall := t.strain(ctx, s, traffic, &r)
	if ctx.Err() != nil {
		return r, context.Cause(ctx)
	}
	r.History = traffic.History()
	for _, record := range r.Faults {
		if record.Restore != nil {
			r.Restores = append(r.Restores, *record.Restore)
		}
	}
	if stall == nil { // otherwise all that is merely late would count as lost
		state, err := s.ReadBack(ctx)
		if err != nil {
			return r, err
		}
		r.Verdict = check.Check(r.History, state)
	}
	if stall = errors.Join(stall, s.Troubles()); stall != nil {
		r.Anomalies = append(r.Anomalies, check.Anomaly{Kind: check.Stalled, Evidence: stall.Error()})
	}
	r.print()

	s.Close()
	if t.keep || len(r.Anomalies) > 0 {
		err = r.save(filepath.Join(dir, "history.json"))
	}
	if err != nil || len(r.Anomalies) > 0 {
		return r, err
	}
	return r, s.Discard(ctx)
}

// strain sends the load for at least as long as the faults go on, and then lets the site drain.
func (t trial) strain(ctx context.Context, s *site.Site, traffic *load.Load, r *result) error {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout+time.Duration(t.events)*timeoutPerEvent)
	defer cancel()
	healed := make(chan struct{})
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() error { return traffic.Run(bothCtx, healed) })
	both.Go(func() error {
		defer close(healed)
		return t.plan.Inject(bothCtx, s, traffic, t.seed, func(record fault.Record) {
			printFault(record)
			r.Faults = append(r.Faults, record)
		})
	})
	if err := both.Wait(); err != nil {
		return err
	}

	ended := time.Now()
	if err := s.Drain(ctx); err != nil {
		return err
	}
	r.Recovery = time.Since(ended)
	if err := traffic.RegisterAgain(ctx); err != nil {
		return err
	}
	if err := s.Drain(ctx); err != nil {
		return err
	}
	return s.AwaitDelivered(ctx)
}

func (r result) save(path string) error {
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(path, encoded, 0o600)
}

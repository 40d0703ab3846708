// Command chaos runs Tillwire on Apache Kafka and PostgreSQL, breaks all of it under load, and checks that the
// promises held. See docs/development/fault-run.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/fault"
	"github.com/tillwire/tillwire/test/chaos/planted"
	"github.com/tillwire/tillwire/test/chaos/site"
	"github.com/tillwire/tillwire/test/harness"
)

const (
	// A planted bug needs little load.
	plantedEvents, plantedRate = 1000, 300
	// The senders make much garbage, on the cores that the services need.
	gcPercent = 400
)

type options struct {
	first                 uint64
	seeds, events, faults int
	rate                  float64
	only                  *regexp.Regexp
	fsync                 string
	planted, keep         bool
}

func main() {
	o := options{only: regexp.MustCompile("")}
	flag.Uint64Var(&o.first, "seed", 1, "the first seed")
	flag.IntVar(&o.seeds, "seeds", 1, "how many seeds to run, from the first")
	flag.IntVar(&o.events, "events", 20_000, "the least number of distinct events for each seed")
	flag.Float64Var(&o.rate, "rate", 200, "distinct events a second")
	flag.IntVar(&o.faults, "faults", 0, "the least number of faults for each seed; some are repeated to reach it")
	flag.TextVar(o.only, "only", o.only, "inject only the faults whose names match this `regexp`")
	flag.StringVar(&o.fsync, "fsync", "odd", "which seeds run PostgreSQL with fsync: odd, all or none")
	flag.BoolVar(&o.planted, "planted", true, "also show that the planted bugs are caught")
	flag.BoolVar(&o.keep, "keep", false, "keep the logs and histories of a run that passes")
	flag.Parse()
	debug.SetGCPercent(gcPercent)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func (o options) validate() error {
	switch {
	case flag.NArg() > 0:
		return errors.New("it takes only flags; see -help")
	case o.events < 1 || !(o.rate >= 1):
		return errors.New("-events and -rate must be 1 or more")
	case o.seeds < 0 || o.seeds == 0 && !o.planted:
		return errors.New("it needs at least one seed, or the planted bugs")
	case !slices.Contains([]string{"odd", "all", "none"}, o.fsync):
		return fmt.Errorf("-fsync is %q, and must be odd, all or none", o.fsync)
	case len(fault.NewPlan(o.first, o.only, 0).Lanes) == 0:
		return fmt.Errorf("no fault's name matches -only %q", o.only)
	default:
		return nil
	}
}

func run(ctx context.Context, o options) error {
	if err := o.validate(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tillwire-chaos-")
	if err != nil {
		return err
	}
	if err := runIn(ctx, dir, o); err != nil {
		return fmt.Errorf("%w\nThe logs and histories are in %s", err, dir)
	}
	if o.keep {
		fmt.Println("The logs and histories are in", dir)
		return nil
	}
	return os.RemoveAll(dir)
}

func runIn(ctx context.Context, dir string, o options) error {
	began := time.Now()
	fmt.Println("Building the services, and starting three brokers")
	sound := filepath.Join(dir, "bin", "sound")
	if err := harness.Build(ctx, sound, "./cmd/ingest", "./cmd/processor", "./cmd/tillwire"); err != nil {
		return err
	}
	servers := &site.Servers{}
	defer servers.Stop()
	if err := servers.StartBrokers(ctx, filepath.Join(dir, "kafka")); err != nil {
		return err
	}

	total := newTally()
	err := runSeeds(ctx, dir, sound, servers, o, func(r result) {
		total.add(r)
		total.printSoFar(time.Since(began))
	})
	if total.seeds > 0 {
		total.print(time.Since(began))
	}
	if err != nil {
		return err
	}
	if total.anomalies() > 0 {
		return errors.New("a promise was broken")
	}
	if o.planted {
		return catchPlanted(ctx, dir, servers, o.first)
	}
	return nil
}

func runSeeds(ctx context.Context, dir, bin string, servers *site.Servers, o options, done func(result)) error {
	for i := range uint64(o.seeds) {
		seed := o.first + i
		result, err := trial{
			name: fmt.Sprint("seed-", seed), seed: seed, bin: bin, plan: fault.NewPlan(seed, o.only, o.faults),
			events: o.events, rate: o.rate, fsync: o.fsync == "all" || o.fsync == "odd" && seed%2 == 1, keep: o.keep,
		}.run(ctx, dir, servers)
		if err != nil {
			return err
		}
		done(result)
		if result.stalled() { // the brokers may not be fit for another
			break
		}
	}
	return nil
}

func catchPlanted(ctx context.Context, dir string, servers *site.Servers, seed uint64) error {
	for _, bug := range planted.Bugs {
		bin := filepath.Join(dir, "bin", bug.Name)
		overlay, err := bug.Plant(ctx, bin)
		if err != nil {
			return err
		}
		if err := harness.Build(ctx, bin, overlay, "./cmd/ingest", "./cmd/processor"); err != nil {
			return err
		}
		result, err := trial{
			name: "planted-" + bug.Name, seed: seed, bin: bin, plan: fault.Plan{Lanes: bug.Lanes}, events: plantedEvents, rate: plantedRate,
			noSteps: bug.Symptom == check.Lost,
		}.run(ctx, dir, servers)
		if err != nil {
			return err
		}
		if result.count(bug.Symptom) == 0 {
			return fmt.Errorf("the planted bug %s was not caught as %q", bug.Name, bug.Symptom)
		}
		fmt.Printf("  caught, as it should be: %s\n", bug.Symptom)
	}
	return nil
}

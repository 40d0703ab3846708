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
	"syscall"
	"time"

	"github.com/tillwire/tillwire/test/chaos/fault"
	"github.com/tillwire/tillwire/test/chaos/planted"
	"github.com/tillwire/tillwire/test/chaos/site"
	"github.com/tillwire/tillwire/test/harness"
)

const (
	// A seed's events are paced over about the time that its faults take.
	faultsTake = 80 * time.Second
	// A planted bug needs little load.
	plantedEvents, plantedRate = 1000, 300
)

type options struct {
	first         uint64
	seeds, events int
	planted, keep bool
}

func main() {
	var o options
	flag.Uint64Var(&o.first, "seed", 1, "the first seed")
	flag.IntVar(&o.seeds, "seeds", 1, "how many seeds to run, each with every fault")
	flag.IntVar(&o.events, "events", 20_000, "the least number of distinct events for each seed")
	flag.BoolVar(&o.planted, "planted", true, "also show that the planted bugs are caught")
	flag.BoolVar(&o.keep, "keep", false, "keep the logs and histories of a run that passes")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	if flag.NArg() > 0 || o.events < 1 || o.seeds < 0 || o.seeds == 0 && !o.planted {
		return errors.New("it takes only flags, -events of 1 or more, and at least one seed or the planted bugs; see -help")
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
	if err := harness.Build(ctx, sound, "./cmd/ingest", "./cmd/processor"); err != nil {
		return err
	}
	servers := &site.Servers{}
	defer servers.Stop()
	if err := servers.StartBrokers(ctx, filepath.Join(dir, "kafka")); err != nil {
		return err
	}

	total := newTally()
	for i := range uint64(o.seeds) {
		seed := o.first + i
		result, err := trial{
			name: fmt.Sprint("seed-", seed), seed: seed, bin: sound, lanes: fault.All(seed),
			events: o.events, rate: float64(o.events) / faultsTake.Seconds(),
		}.run(ctx, dir, servers)
		if err != nil {
			return err
		}
		if total.add(result); result.stalled() { // the brokers may not be fit for another
			break
		}
	}
	if o.seeds > 0 {
		total.print(time.Since(began))
	}
	if total.anomalies() > 0 {
		return errors.New("a promise was broken")
	}
	if o.planted {
		return catchPlanted(ctx, dir, servers, o.first)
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
			name: "planted-" + bug.Name, seed: seed, bin: bin, lanes: []fault.Lane{bug.Faults}, events: plantedEvents, rate: plantedRate,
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

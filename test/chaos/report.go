package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/fault"
)

// The history has the rest.
const examplesOfAKind = 3

func printFault(record fault.Record) {
	fmt.Printf("  %s  %4.1f s  %s: %s\n", record.Start.UTC().Format(time.TimeOnly), record.End.Sub(record.Start).Seconds(), record.Name, record.Target)
}

func (r result) count(kind check.Kind) (n int) {
	for _, anomaly := range r.Anomalies {
		if anomaly.Kind == kind {
			n++
		}
	}
	return n
}

func (r result) stalled() bool { return r.count(check.Stalled) > 0 }

func (r result) print() {
	fmt.Printf("  orders: %d, shipped: %d, acknowledged events: %d, delivered: %d, faults: %d, drained in %.1f s, anomalies: %d\n",
		len(r.Stories), r.Shipped, r.Acknowledged, r.Deliveries, len(r.Faults), r.Recovery.Seconds(), len(r.Anomalies))
	shown := map[check.Kind]int{}
	for _, anomaly := range r.Anomalies {
		if shown[anomaly.Kind]++; shown[anomaly.Kind] == 1 {
			fmt.Printf("  %s: %d\n", anomaly.Kind, r.count(anomaly.Kind))
		}
		if shown[anomaly.Kind] <= examplesOfAKind {
			fmt.Printf("    %s %s\n", anomaly.Order, anomaly.Evidence)
		}
	}
}

// A tally sums the seeds up.
type tally struct {
	seeds, orders, acknowledged, faults, undone, reregistered int
	withFsync, shipped, destroyed, delivered                  int

	attempts map[check.Outcome]int
	sources  map[string]int // the attempts that were ok
	steps    map[string]int // an operator's
	found    map[check.Kind]int
	slowest  time.Duration
}

func newTally() *tally {
	return &tally{attempts: map[check.Outcome]int{}, sources: map[string]int{}, steps: map[string]int{}, found: map[check.Kind]int{}}
}

func (t *tally) add(r result) {
	t.seeds++
	t.orders += len(r.Stories)
	t.acknowledged += r.Acknowledged
	t.faults += len(r.Faults)
	t.undone += r.Undone
	t.reregistered += r.Reregistered
	t.shipped += r.Shipped
	t.delivered += r.Deliveries
	if r.Fsync {
		t.withFsync++
	}
	for _, record := range r.Faults {
		t.destroyed += record.Destroyed
		for _, step := range record.Steps {
			t.steps[step]++
		}
	}
	t.slowest = max(t.slowest, r.Recovery)
	for _, attempt := range r.Attempts {
		if t.attempts[attempt.Outcome]++; attempt.Outcome == check.OK {
			t.sources[attempt.Event.Source]++
		}
	}
	for _, anomaly := range r.Anomalies {
		t.found[anomaly.Kind]++
	}
}

func (t *tally) anomalies() (n int) {
	for _, count := range t.found {
		n += count
	}
	return n
}

func (t *tally) printSoFar(took time.Duration) {
	fmt.Printf("  so far, after %s: seeds: %d (%d with fsync), acknowledged events: %d, faults: %d, anomalies: %d\n",
		took.Round(time.Second), t.seeds, t.withFsync, t.acknowledged, t.faults, t.anomalies())
}

func (t *tally) print(took time.Duration) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush() //nolint:errcheck // it goes to the terminal
	row := func(name string, count int) { fmt.Fprintf(table, "  %s\t%d\n", name, count) }
	fmt.Fprintf(table, "\nTotals, after %s\n", took.Round(time.Second))
	row("Seeds", t.seeds)
	row("  with fsync", t.withFsync)
	row("Faults", t.faults)
	row("Orders", t.orders)
	row("  shipped", t.shipped)
	row("Acknowledged events", t.acknowledged)
	row("Attempts that were ok", t.attempts[check.OK])
	for _, source := range slices.Sorted(maps.Keys(t.sources)) {
		row("  "+source, t.sources[source])
	}
	row("Attempts that failed", t.attempts[check.Failed])
	row("Attempts of unknown outcome", t.attempts[check.Unknown])
	row("Status events that the receiver took", t.delivered)
	others := t.anomalies()
	for _, kind := range []check.Kind{check.Lost, check.Doubled, check.ShippedWrongly, check.TakenBack, check.Undelivered, check.Reordered, check.Stalled} {
		row("Anomalies: "+string(kind), t.found[kind])
		others -= t.found[kind]
	}
	row("Other anomalies", others)
	for _, step := range slices.Sorted(maps.Keys(t.steps)) {
		row("Operator's steps: "+step, t.steps[step])
	}
	row("Webhooks that a truncation destroyed", t.destroyed)
	row("Published changes that a restore undid", t.undone)
	row("Registrations that a restore undid", t.reregistered)
	fmt.Fprintf(table, "  Longest drain\t%.1f s\n", t.slowest.Seconds())
}

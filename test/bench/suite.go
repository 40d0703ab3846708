package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/tillwire/tillwire/internal/config"
)

// A suite is all the measurements, at one size.
type suite struct {
	*lab
	deliveries int // in a run of Tillwire; the slower baselines get fewer, so as to run about as long
	rounds     int
	quick      bool
	report     *report
}

type part struct {
	name    string
	measure func(*suite, context.Context) error
}

// parts are in the order of running. The first three are those of a quick run.
var parts = []part{
	{"drain", func(u *suite, ctx context.Context) (err error) {
		u.report.Drain, err = u.drainVsPerEvent(ctx, u.rounds, false)
		return err
	}},
	{"end-to-end", func(u *suite, ctx context.Context) (err error) {
		u.report.EndToEnd, err = u.endToEndVsSynchronous(ctx, u.rounds, false)
		return err
	}},
	{"ingest", (*suite).ingestVsNoOp},
	{"hot", (*suite).hotVsSpread},
	{"latency", (*suite).latencies},
	{"far", (*suite).farDatabase},
	{"registration", (*suite).registrations},
	{"import", (*suite).importVsBulk},
	{"movements", (*suite).movementsVsNone},
	{"replay", (*suite).replays},
	{"delivery", (*suite).delivery},
	{"delivery-outage", (*suite).deliveryBesideOutage},
	{"aged", (*suite).agedVsFresh},
}

// warmUp lets the broker's JVM compile what it will run.
func (u *suite) warmUp(ctx context.Context) error {
	_, err := u.quickest(ctx, false, u.endToEndSide(ctx, "warm-up"))
	return err
}

func (u *suite) drainSide(ctx context.Context, name string, hot bool) side {
	return side{name: name, measure: func(s *site, _ int) (run, error) { return s.drain(ctx, u.newLoad(u.deliveries, hot), "") }}
}

func (u *suite) endToEndSide(ctx context.Context, name string) side {
	return side{name: name, measure: func(s *site, _ int) (run, error) { return s.endToEnd(ctx, u.newLoad(u.deliveries, false)) }}
}

// choices leaves a quick run the concurrencies that a full one finds best on two cores.
func (u *suite) choices(quick []int, others ...int) []int {
	if u.quick {
		return quick
	}
	return slices.Sorted(slices.Values(append(others, quick...)))
}

func (u *suite) ingestVsNoOp(ctx context.Context) (err error) {
	u.report.Ingest, err = u.compare(ctx, u.rounds, false,
		side{name: "ingest", measure: func(s *site, _ int) (run, error) { return s.ingest(ctx, u.newLoad(u.deliveries, false)) }},
		side{name: "no-op", concurrencies: u.choices([]int{connections}, 64), measure: func(s *site, connections int) (run, error) {
			return s.noOp(ctx, u.newLoad(u.deliveries, false), connections)
		}})
	return err
}

func (u *suite) drainVsPerEvent(ctx context.Context, rounds int, far bool) (comparison, error) {
	return u.compare(ctx, rounds, far, u.drainSide(ctx, "drain", false),
		side{name: "per event", concurrencies: u.choices([]int{6}, 2, 12), measure: func(s *site, workers int) (run, error) {
			s.Env[config.DatabaseURL] += "&default_query_exec_mode=cache_statement&pool_max_conns=24"
			return s.drain(ctx, u.newLoad(u.deliveries/20, false), fmt.Sprintf("processor: {batch_size: 1, workers: %d}", workers))
		}})
}

func (u *suite) endToEndVsSynchronous(ctx context.Context, rounds int, far bool) (comparison, error) {
	return u.compare(ctx, rounds, far, u.endToEndSide(ctx, "end to end"),
		side{name: "synchronous", concurrencies: u.choices([]int{32}, 8, 16, 64), measure: func(s *site, pool int) (run, error) {
			return s.synchronous(ctx, u.newLoad(u.deliveries/5, false), pool)
		}})
}

func (u *suite) hotVsSpread(ctx context.Context) (err error) {
	u.report.Hot, err = u.compare(ctx, u.rounds, false, u.drainSide(ctx, "hot", true), u.drainSide(ctx, "spread", false))
	return err
}

func (u *suite) farDatabase(ctx context.Context) (err error) {
	log.Print("with 1 ms of delay to PostgreSQL:")
	if u.report.FarDrain, err = u.drainVsPerEvent(ctx, 1, true); err != nil {
		return err
	}
	if u.report.FarEndToEnd, err = u.endToEndVsSynchronous(ctx, 1, true); err != nil {
		return err
	}
	u.report.FarHot, err = u.compare(ctx, 1, true, u.drainSide(ctx, "hot", true), u.drainSide(ctx, "spread", false))
	return err
}

func (u *suite) latencies(ctx context.Context) (err error) {
	const seconds = 10
	capacity := u.report.EndToEnd.Measured
	if capacity.PerSecond == 0 {
		if capacity, err = u.quickest(ctx, false, u.endToEndSide(ctx, "end to end")); err != nil {
			return err
		}
	}
	for _, share := range []float64{0.001, 0.1, 0.5} {
		if err := u.onSite(ctx, false, func(s *site) error {
			rate := share * capacity.PerSecond
			measured, err := s.latency(ctx, u.newLoad(max(int(rate*seconds), 100), false), rate)
			measured.Share = share
			u.report.Latencies = append(u.report.Latencies, measured)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (u *suite) registrations(ctx context.Context) (err error) {
	register := func(name string, deliveries int, inBulk bool) side {
		return side{name: name, measure: func(s *site, _ int) (run, error) { return s.register(ctx, u.newLoad(deliveries, false), inBulk) }}
	}
	u.report.Registration, err = u.compare(ctx, 1, false, register("in bulk", 2*u.deliveries, true), register("one by one", u.deliveries/5, false))
	return err
}

func (u *suite) replays(ctx context.Context) error {
	return u.onSite(ctx, false, func(s *site) (err error) {
		l := u.newLoad(u.deliveries, false)
		if _, err = s.drain(ctx, l, ""); err != nil {
			return err
		}
		if u.report.Replay, err = s.replay(ctx, l); err != nil {
			return err
		}
		u.report.Reprocess, err = s.replay(ctx, l, "--reprocess")
		return err
	})
}

package main

import (
	"context"
	"log"
	"slices"
)

// A suite is all the measurements, at one size.
type suite struct {
	*lab
	deliveries int // in a run of Tillwire; the slower baselines get fewer, so as to run about as long
	rounds     int
	quick      bool
	report     *report
}

// quickParts is how many of the parts a quick run has.
const quickParts = 3

type part struct {
	name    string
	measure func(*suite, context.Context) error
}

// parts are in the order of running.
var parts = []part{
	{"end-to-end", func(u *suite, ctx context.Context) (err error) {
		u.report.EndToEnd, err = u.endToEndVsSynchronous(ctx, u.rounds, false)
		return err
	}},
	{"ingest", (*suite).ingestVsNoOp},
	{"registration", (*suite).singleVsBulk},
	{"processors", (*suite).threeProcessorsVsOne},
	{"hot", (*suite).hotVsSpread},
	{"latency", (*suite).latencies},
	{"far", func(u *suite, ctx context.Context) (err error) {
		u.report.FarEndToEnd, err = u.endToEndVsSynchronous(ctx, 1, true)
		return err
	}},
	{"import", (*suite).importVsBulk},
	{"movements", (*suite).movementsVsNone},
	{"traces", (*suite).sampledVsOff},
	{"replay", (*suite).replays},
	{"delivery", (*suite).delivery},
	{"delivery-outage", (*suite).deliveryBesideOutage},
	{"long-backlog", func(u *suite, ctx context.Context) error {
		return u.onSite(ctx, false, func(s *site) (err error) {
			u.report.LongBacklog, err = s.drain(ctx, u.newLoad(10*u.deliveries, false))
			return err
		})
	}},
	{"aged", (*suite).agedVsFresh},
}

// warmUp lets the broker's JVM compile what it will run.
func (u *suite) warmUp(ctx context.Context) error {
	_, err := u.quickest(ctx, false, u.endToEndSide(ctx, "warm-up", 1))
	return err
}

func (u *suite) drainSide(ctx context.Context, name string, hot bool) side {
	return side{name: name, measure: func(s *site, _ int) (run, error) { return s.drain(ctx, u.newLoad(u.deliveries, hot)) }}
}

func (u *suite) endToEndSide(ctx context.Context, name string, processors int) side {
	return side{name: name, measure: func(s *site, _ int) (run, error) {
		l := u.newLoad(u.deliveries, false)
		r, err := s.endToEnd(ctx, l, processors)
		if err == nil {
			r.PostgresMicrosPerOrder = r.CPUMicros["postgresql"] * float64(len(l.Events)) / float64(l.Orders)
			r.BytesPerOrder, err = s.bytesPerOrder(ctx, l)
		}
		return r, err
	}}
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
		side{name: "no-op", concurrencies: u.choices([]int{clients}, 64), measure: func(s *site, clients int) (run, error) {
			return s.noOp(ctx, u.newLoad(u.deliveries, false), clients)
		}})
	return err
}

func (u *suite) endToEndVsSynchronous(ctx context.Context, rounds int, far bool) (comparison, error) {
	return u.compare(ctx, rounds, far, u.endToEndSide(ctx, "end to end", 1),
		side{name: "synchronous", concurrencies: u.choices([]int{32}, 8, 16, 64), measure: func(s *site, pool int) (run, error) {
			return s.synchronous(ctx, u.newLoad(u.deliveries/5, false), pool)
		}})
}

func (u *suite) hotVsSpread(ctx context.Context) (err error) {
	u.report.Hot, err = u.compare(ctx, u.rounds, false, u.drainSide(ctx, "hot", true), u.drainSide(ctx, "spread", false))
	return err
}

func (u *suite) threeProcessorsVsOne(ctx context.Context) (err error) {
	u.report.Processors, err = u.compare(ctx, u.rounds, false, u.endToEndSide(ctx, "three processors", 3), u.endToEndSide(ctx, "one", 1))
	return err
}

func (u *suite) latencies(ctx context.Context) (err error) {
	const seconds = 10
	capacity := u.report.EndToEnd.Measured
	if capacity.PerSecond == 0 {
		if capacity, err = u.quickest(ctx, false, u.endToEndSide(ctx, "end to end", 1)); err != nil {
			return err
		}
	}
	for _, step := range []latency{{Share: 0.001}, {Share: 0.1}, {Share: 0.5}, {Share: 0.1, Far: true}, {Share: 0.5, Far: true}} {
		if err := u.onSite(ctx, step.Far, func(s *site) error {
			rate := step.Share * capacity.PerSecond
			measured, err := s.latency(ctx, u.newLoad(max(int(rate*seconds), 100), false), rate)
			measured.Share, measured.Far = step.Share, step.Far
			log.Print(measured)
			u.report.Latencies = append(u.report.Latencies, measured)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (u *suite) singleVsBulk(ctx context.Context) (err error) {
	register := func(name string, deliveries int, inBulk bool) side {
		return side{name: name, measure: func(s *site, _ int) (run, error) { return s.register(ctx, u.newLoad(deliveries, false), inBulk) }}
	}
	u.report.Registration, err = u.compare(ctx, u.rounds, false, register("one by one", u.deliveries, false), register("in bulk", 2*u.deliveries, true))
	return err
}

func (u *suite) replays(ctx context.Context) error {
	return u.onSite(ctx, false, func(s *site) (err error) {
		l := u.newLoad(u.deliveries, false)
		if _, err = s.drain(ctx, l); err != nil {
			return err
		}
		if u.report.Replay, err = s.replay(ctx, l); err != nil {
			return err
		}
		u.report.Reprocess, err = s.replay(ctx, l, "--reprocess")
		return err
	})
}

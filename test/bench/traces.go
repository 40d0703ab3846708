package main

import (
	"context"
	"errors"

	"github.com/tillwire/tillwire/test/harness/collector"
)

// sampledVsOff compares a shop's traffic with 1% of its requests traced against the same with tracing off. The
// collector only stores what it is sent, and its time counts as the generator's.
func (u *suite) sampledVsOff(ctx context.Context) (err error) {
	off := u.endToEndSide(ctx, "tracing off", 1)
	sampled := side{name: "1% traced", measure: func(s *site, concurrency int) (run, error) {
		c := collector.Start()
		defer c.Close()
		s.Env[collector.Variable], s.Env["OTEL_TRACES_SAMPLER"], s.Env["OTEL_TRACES_SAMPLER_ARG"] = c.URL, "traceidratio", "0.01"
		r, err := off.measure(s, concurrency)
		if err != nil {
			return r, err
		}
		if err := s.StopServices(); err != nil {
			return r, err
		}
		spans, err := c.Spans()
		if r.Spans = len(spans); err == nil && r.Spans == 0 {
			err = errors.New("no span was exported")
		}
		return r, err
	}}
	u.report.Traces, err = u.compare(ctx, u.rounds, false, sampled, off)
	return err
}

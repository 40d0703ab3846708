package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
)

// outage takes the only broker away from a saturated ingest, twice: frozen, so that it accepts and never
// answers, and then killed, so that it refuses.
func outage(ctx context.Context, s *stage) (err error) {
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	usual, large := s.genuine("3 KiB", s.Senders, usualBytes, 0), s.genuine("1 MiB", s.fewSenders(), largestBytes, 0)
	stop := s.release(ctx, usual, large)
	defer stop()
	node := s.Kafka.Nodes[0]
	acknowledging := func(since time.Time) error {
		return s.Poll.Until(ctx, "requests get 200", func() error {
			pause(ctx, 100*time.Millisecond)
			return poll.Require(slices.ContainsFunc(usual.within(since, time.Now()), func(a answer) bool { return a.status == http.StatusOK }), "none has")
		})
	}
	if err := acknowledging(time.Time{}); err != nil {
		return err
	}

	for _, fault := range []struct {
		name  string
		begin func()
		end   func() error
	}{
		{"frozen", func() { node.Signal(syscall.SIGSTOP) }, func() error { node.Signal(syscall.SIGCONT); return nil }},
		{"killed", func() { node.End(syscall.SIGKILL) }, node.Restart},
	} {
		pause(ctx, 2*time.Second) // for the load to reach its full rate
		fault.begin()
		began := time.Now().Add(time.Second) // a signal takes a moment to stop each thread
		pause(ctx, s.Duration)
		unanswered := s.Poll.Until(ctx, "requests made during the outage are answered", func() error {
			pause(ctx, 100*time.Millisecond)
			return poll.Require(len(usual.within(began, time.Now())) > 0 && len(large.within(began, time.Now())) > 0, "none is")
		})
		ended := time.Now()
		if err := errors.Join(unanswered, fault.end(), s.Kafka.WaitInSync(context.WithoutCancel(ctx))); err != nil {
			return err
		}
		back := time.Now()
		failure := acknowledging(ended)
		recovery := time.Since(back).Round(time.Millisecond)
		err = errors.Join(err, failure,
			usual.within(began, ended).judge(fault.name+", "+usual.String(), http.StatusServiceUnavailable),
			large.within(began, ended).judge(fault.name+", "+large.String(), queued()...))
		report("%s: 200 again %s after the broker was back", fault.name, recovery)
	}
	stop()

	// This also covers the requests that the broker's end or return caught in flight.
	err = errors.Join(err, usual.answers.judge("in all, "+usual.String(), http.StatusOK, http.StatusServiceUnavailable))
	if failure := s.startProcessor(ctx); failure != nil {
		return errors.Join(err, failure)
	}
	return errors.Join(err, s.requireApplied(ctx, acknowledged(usual, large)))
}

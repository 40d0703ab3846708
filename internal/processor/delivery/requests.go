package delivery

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/tracing"
)

// startRequests sends the first event of as many ready orders as there is room for.
func (s *session) startRequests(ctx context.Context) {
	if time.Since(s.lastStep) > claimTerm/2 { // the process was frozen, and another may have taken over
		return
	}
	for s.inFlight < s.settings.Concurrency {
		q := s.queues.takeReady()
		if q == nil {
			return
		}
		s.inFlight++
		first, probe := q.events[0], s.breaker.state() == Down
		go func() { // run waits for its result
			began := time.Now()
			span := s.Tracer.Continue(first.Trace, tracing.Client, "deliver")
			got := s.sender.send(span.Into(ctx), first.EventID, first.Body)
			s.endSpan(span, first.Delivery, got)
			s.metrics.observe(s.claim.Destination, got, time.Since(began))
			s.results <- result{q, got, probe, got.status == 0 && ctx.Err() != nil}
		}()
	}
}

// finish notes the end of a request. Dying before the next step only repeats the event.
func (s *session) finish(r result) {
	s.inFlight--
	q := r.queue
	if r.aborted {
		s.queues.makeReady(q)
		return
	}
	wasDown := s.breaker.state() == Down
	s.breaker.observe(q.orderID, r.answer, time.Now())
	if r.delivered() {
		s.delivered(q)
	} else {
		s.failed(q, r.answer)
	}
	if down := s.breaker.state() == Down; down && !wasDown {
		s.holdBackReady()
	} else if !down && (wasDown || r.probe && r.unavailable()) { // a probe that hangs may outlast its outage
		s.unsaved.Recovered = true
	}
	if q.origin != fromTopic || s.state() != s.savedState {
		s.stepSoon()
	}
}

func (s *session) delivered(q *queue) {
	if q.origin != fromTopic {
		s.unsaved.Delivered = append(s.unsaved.Delivered, q.events[0].Delivery)
	}
	s.queues.dropFirst(q)
	if len(q.events) == 0 || s.holdsAll() {
		s.holdBack(q)
	} else {
		s.queues.makeReady(q)
	}
}

// failed leaves the event, and those behind it, to the database. Nothing waits out a retry in memory.
func (s *session) failed(q *queue, got answer) {
	first := &q.events[0]
	first.Attempts++
	first.LastStatus, first.LastAnswer, first.RetryIn = got.status, got.text, got.retryIn(first.Attempts)
	if got.unavailable() {
		first.EarliestIn = &got.retryAfter
	}
	if q.origin != fromTopic {
		s.unsaved.Failed = append(s.unsaved.Failed, first.Delivery)
	}
	s.holdBack(q)
	s.failureLog.Do(func() { // without the receiver's text, which only the admin API shows
		tracing.Log(s.log, first.Trace).Warn("a delivery failed, and will be tried again; `tillwire deliveries` lists all",
			"order", q.orderID, "status", got.status, "attempts", first.Attempts)
	})
}

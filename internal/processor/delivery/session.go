package delivery

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	// A step renews the claim and saves the position, so a crash repeats about this much. While rows change, steps
	// come at the shorter interval.
	stepInterval, busyStepInterval = time.Second, 20 * time.Millisecond
	// How long the requests in flight may take once a session ends.
	drainTimeout = 5 * time.Second
	// Events in memory for each request in flight, and the least in a batch.
	eventsPerRequest, minBatch = 4, 100
	// An order with more events than this in memory gets rows, so that it cannot fill the room of all others.
	maxQueueEvents = 50
)

// A session lasts from the claim of a destination to the first error. One goroutine owns all of its state.
type session struct {
	*Service
	settings config.Destination
	sender   *Sender
	log      *slog.Logger
	claim    store.Claim

	read     kafka.Cursor // all before it is delivered, in queues, in unsaved or in the database
	queues   queues
	unsaved  store.DeliveryStep
	inFlight int
	results  chan result

	breaker       breaker
	paused        bool
	retryRequests int64
	savedState    State
	lastStep      time.Time
	nextStep      time.Time
	failureLog    rate.Sometimes
}

// A result is the end of the request for a queue's first event.
type result struct {
	queue *queue
	answer
	probe   bool // it began while the destination was down
	aborted bool // by the end of the session, which says nothing about the destination
}

func newSession(service *Service, claim store.Claim, from kafka.Cursor, log *slog.Logger) *session {
	settings := service.Destinations[claim.Destination]
	return &session{
		Service: service, settings: settings, sender: service.senders[claim.Destination], log: log, claim: claim, read: from,
		queues: queues{byOrder: map[string]*queue{}}, results: make(chan result, settings.Concurrency),
		// A new breaker is closed, so no probe would find out whether the last holder's outage is over.
		unsaved:    store.DeliveryStep{Recovered: claim.LastState == string(Down)},
		failureLog: rate.Sometimes{Interval: 10 * time.Second},
	}
}

func (s *session) run(ctx context.Context) error {
	if _, err := s.step(ctx); err != nil {
		return err
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helping, stopHelpers := context.WithCancel(ctx)
	defer stopHelpers()
	batches := make(chan batch)
	topic, from := reader{s.Cluster, s.Keys, s.settings.Types, s.batchSize(), s.Tracer, s.log}, s.read
	helpers.Go(func() { topic.run(helping, from, batches) })
	helpers.Go(func() { s.commitWatermarks(helping, s.claim.Destination, s.log) })

	requests, abort := context.WithCancel(context.WithoutCancel(ctx)) // a signal to stop does not cut a request short
	defer abort()
	gap, err := s.loop(ctx, requests, batches)
	defer time.AfterFunc(drainTimeout, abort).Stop()
	for s.inFlight > 0 {
		s.finish(<-s.results)
	}
	if err != nil {
		return err
	}
	if gap != nil {
		s.log.Error("the status topic has lost events that this destination may not have got; delivery goes on with the rest", "cause", gap.Cause)
		s.holdBackReady() // they cannot be read again
		s.read, s.unsaved.Gap = gap.Resume, gap.Cause
	}
	s.unsaved.Release = gap == nil
	_, err = s.step(ctx)
	return err
}

func (s *session) batchSize() int { return max(eventsPerRequest*s.settings.Concurrency, minBatch) }

// loop delivers until ctx ends, a step fails or the topic has a gap.
func (s *session) loop(ctx, requests context.Context, batches <-chan batch) (gap *kafka.GapError, err error) {
	timer := time.NewTimer(stepInterval)
	defer timer.Stop()
	for err == nil && ctx.Err() == nil {
		s.startRequests(requests)
		more := batches
		if s.queues.events[fromTopic] >= s.batchSize() { // memory holds two batches at most
			more = nil
		}
		timer.Reset(time.Until(s.nextStep))
		select {
		case <-ctx.Done():
		case r := <-s.results:
			s.finish(r)
		case <-timer.C:
			_, err = s.step(ctx)
		case b := <-more:
			if b.gap != nil {
				return b.gap, nil
			}
			err = s.admit(ctx, b)
		}
	}
	return nil, err
}

// admit queues each of a batch's events, or gives it a row if it cannot go now.
func (s *session) admit(ctx context.Context, b batch) error {
	for _, e := range b.events {
		s.unsaved.Orders = append(s.unsaved.Orders, e.OrderID)
	}
	s.unsaved.Gap = b.refusal // it may have been a real event, so an operator must look
	waiting, err := s.step(ctx)
	if err != nil {
		return err
	}
	for _, e := range b.events {
		q := s.queues.byOrder[e.OrderID]
		if q != nil && q.origin == fromTopic && len(q.events) >= maxQueueEvents {
			s.spill(q)
		}
		if q != nil && q.origin == fromTopic || q == nil && !waiting[e.OrderID] && !s.holdsAll() {
			s.queues.add(fromTopic, e)
		} else {
			s.addRow(e)
		}
	}
	s.read = b.next
	return nil
}

// holdsAll reports whether new events get rows. There they outlast the topic's retention, and take no memory.
func (s *session) holdsAll() bool { return s.paused || s.breaker.state() == Down }

func (s *session) addRow(e event) {
	s.unsaved.Added = append(s.unsaved.Added, e.Delivery)
	s.stepSoon()
}

// spill gives all of a queue's events rows, and keeps only the first, which may be in flight. That one needs a row too,
// or after a crash the rows behind it would go first.
func (s *session) spill(q *queue) {
	for _, e := range q.events {
		s.addRow(e)
	}
	s.queues.keepFirstAsRow(q)
}

// holdBack takes a queue that is not in flight out of memory.
func (s *session) holdBack(q *queue) {
	s.queues.remove(q)
	if q.origin == fromTopic {
		for _, e := range q.events {
			s.addRow(e)
		}
	}
}

func (s *session) holdBackReady() {
	for q := s.queues.takeReady(); q != nil; q = s.queues.takeReady() {
		s.holdBack(q)
	}
}

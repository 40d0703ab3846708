// Package delivery posts the status topic's events to the configured destinations: at least once, in order for each
// order, and without ever giving one up.
//
// One processor at a time holds a destination. It sends events straight from the topic, and gives a row only to one
// that cannot go now. The rows and the position in the topic commit together. After any error it starts again from
// those, so nothing in memory has to survive a failure.
package delivery

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

const (
	// A dead processor's destinations find a new holder after this long.
	claimTerm     = 10 * time.Second
	claimInterval = 500 * time.Millisecond
	callTimeout   = 5 * time.Second
)

// Options are what a [Service] is made of.
type Options struct {
	Destinations config.Destinations
	Env          config.Env
	Cluster      *kafka.Cluster
	Keys         *record.Keyring
	Store        *store.Store
	Registry     prometheus.Registerer
	Tracer       *tracing.Tracer
	Log          *slog.Logger
}

// A Service is one processor's part in delivery.
type Service struct {
	Options
	holder  string
	senders map[string]*Sender
	metrics *metrics
}

// New reads the destinations' secrets, and registers the metrics.
func New(options Options) (*Service, error) {
	s := &Service{Options: options, holder: rand.Text(), senders: map[string]*Sender{}}
	var problems []error
	for _, name := range s.Destinations.Names() {
		sender, err := NewSender(name, s.Destinations[name], s.Env)
		s.senders[name], problems = sender, append(problems, err)
	}
	s.metrics = newMetrics(s.Registry, s.Destinations.Names())
	return s, errors.Join(problems...)
}

// AddDestinations notes where the status topic ends now, for each destination that the database does not know. It must
// come before this process publishes anything, so that a new installation's destinations miss nothing.
func (s *Service) AddDestinations(ctx context.Context) error {
	if len(s.Destinations) == 0 {
		return nil
	}
	log, err := s.Cluster.StatusLog(ctx)
	if err != nil {
		return err
	}
	stamping, cancel := context.WithTimeout(ctx, callTimeout/2) // a claim has to fit this in
	defer cancel()
	end, err := s.Cluster.StampedEnd(stamping, log)
	if err != nil { // a missing right to read must not keep the processor from starting
		s.Log.Warn("cannot read the status topic's last records; a new destination may miss a truncation until its first event", "error", err)
	}
	for name := range s.Destinations {
		if err := s.Store.AddDestination(ctx, name, toStore(end)); err != nil {
			return err
		}
	}
	return nil
}

// Run delivers to each destination whenever this process holds it, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	for name, sender := range s.senders {
		running.Go(func() {
			defer sender.Close()
			log := s.Log.With("destination", name)
			// It returns only when ctx has ended.
			_ = retry.Until(ctx, log, "deliver", func(ctx context.Context) error { return s.deliver(ctx, name, log) })
		})
	}
	running.Wait()
}

func (s *Service) deliver(ctx context.Context, name string, log *slog.Logger) error {
	for ctx.Err() == nil {
		claim := store.Claim{Destination: name, Holder: s.holder, Term: claimTerm}
		from, err := s.claim(ctx, &claim)
		if err == nil {
			err = newSession(s, claim, from, log).run(ctx)
		}
		if err != nil && !errors.Is(err, store.ErrHeld) {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(claimInterval):
		}
	}
	return nil
}

// claim takes a destination, and returns where to read on from.
func (s *Service) claim(ctx context.Context, claim *store.Claim) (kafka.Cursor, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	found, err := s.Store.ClaimDestination(ctx, claim)
	if errors.Is(err, store.ErrNotFound) { // a backup from before the destination was restored under this process
		if err = s.AddDestinations(ctx); err == nil {
			found, err = s.Store.ClaimDestination(ctx, claim)
		}
	}
	if err != nil || found.Started {
		return fromStore(found.Cursor), err
	}

	// New to the database is not new to Kafka, if the database is empty or an old backup.
	if mark, known, err := s.Cluster.Watermark(ctx, claim.Destination); known || err != nil {
		return mark, err
	}
	if s.Destinations[claim.Destination].Start == "earliest" {
		log, err := s.Cluster.StatusLog(ctx)
		return log.Start(), err
	}
	return fromStore(found.Cursor), nil
}

func toStore(cursor kafka.Cursor) store.StatusCursor {
	stored := store.StatusCursor{TopicID: cursor.TopicID, Positions: map[int32]store.StatusPosition{}}
	for partition, position := range cursor.Positions {
		stored.Positions[partition] = store.StatusPosition(position)
	}
	return stored
}

func fromStore(stored store.StatusCursor) kafka.Cursor {
	cursor := kafka.Cursor{TopicID: stored.TopicID, Positions: map[int32]kafka.Position{}}
	for partition, position := range stored.Positions {
		cursor.Positions[partition] = kafka.Position(position)
	}
	return cursor
}

package app

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/ingest"
	"github.com/tillwire/tillwire/internal/ingest/connlimit"
)

// Providers send about a dozen, and each proxy adds a few.
const maxHeaders = 100

func (s *Service) addIngest(ctx context.Context) error {
	limits := s.Config.Ingest
	producer, err := s.cluster.NewWebhookProducer(limits.AckTimeout.Duration)
	if err != nil {
		return err
	}
	// No flush is needed before this: a record that is still buffered then was never acknowledged.
	s.closers = append(s.closers, producer.Close)
	rejections := ingest.NewRecorder(producer, s.cluster.Rejected, s.keys, s.Log)
	publisher := ingest.NewPublisher(producer, s.cluster.Raw, s.keys, limits.AckTimeout.Duration, s.Log)
	var desks map[string]*synccall.Desk
	if s.endpoints.AnyAsks() { // the database is no part of readiness: the other endpoints work without it
		office, err := s.openOffice(ctx)
		if err != nil {
			return err
		}
		office.Topic = publisher
		desks = office.Desks(s.endpoints)
		s.parts = append(s.parts, func(ctx context.Context) error {
			if s.whenReady(ctx) {
				s.watch().KeepMarks(ctx)
			}
			return nil
		})
	}
	handler, err := ingest.NewHandler(ingest.Options{
		Limits:     limits,
		Endpoints:  s.endpoints,
		Env:        s.Env,
		Ready:      s.ready,
		Publisher:  publisher,
		Desks:      desks,
		Rejections: rejections,
		Registry:   s.registry,
		Log:        s.Log,
	})
	if err != nil {
		return err
	}
	listener, err := s.listen(ctx, config.IngestAddr, config.DefaultIngestAddr)
	if err != nil {
		return err
	}
	server := s.newServer(handler)
	connlimit.Limit(server, limits.MaxConnections, promauto.With(s.registry).NewCounter(prometheus.CounterOpts{
		Name: "tillwire_connections_evicted_total", Help: "Connections that were closed to make room for a new one.",
	}).Inc)
	listener = connlimit.LimitHeaders(server, listener, maxHeaders)

	s.parts = append(s.parts, func(ctx context.Context) error {
		// The drain, in order: readiness fails, the balancer notices, requests finish, their refusals go out.
		defer inBackground(ctx, rejections.Run)()
		serving, stop := context.WithCancel(context.WithoutCancel(ctx))
		defer stop()
		context.AfterFunc(ctx, func() { time.AfterFunc(limits.DrainDelay.Duration, stop) })
		return s.runServer(serving, server, listener)
	})
	return nil
}

// inBackground runs work until the returned function is called, however ctx fares. That function waits for it.
func inBackground(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

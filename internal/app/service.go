// Package app puts ingest and the processor together from their parts, and runs them from the first
// check of the settings to the last flush.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine/synccall"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/retry"
)

// Options say what to run. One process may be both ingest and processor.
type Options struct {
	Ingest, Processor bool
	// Disposable says that the data is for development, so a broker without replicas earns no warning.
	Disposable bool
	Config     *config.Config
	Env        config.Env
	Log        *slog.Logger
	Observer   consumer.Observer // may be nil
}

// A Service is a process's worth of Tillwire.
type Service struct {
	Options
	// Addrs holds the addresses that it listens on, by the names of their variables.
	Addrs config.Env

	endpoints endpoint.Set
	keys      *record.Keyring
	cluster   *kafka.Cluster
	proxies   proxies
	registry  *prometheus.Registry
	office    synccall.Office // zero until something needs the database

	ready    chan struct{}
	draining atomic.Bool
	checks   map[string]func(context.Context) error // of readiness
	prepare  []func(context.Context) error          // before it is ready
	parts    []func(context.Context) error          // run until the context ends, and drain
	closers  []func()
	metrics  net.Listener
}

// New checks the settings and the secrets, and opens the ports. It waits for no server.
func New(ctx context.Context, options Options) (*Service, error) {
	s := &Service{
		Options:  options,
		Addrs:    config.Env{},
		registry: prometheus.NewRegistry(),
		ready:    make(chan struct{}),
		checks:   map[string]func(context.Context) error{},
	}
	if err := s.assemble(ctx); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *Service) assemble(ctx context.Context) (err error) {
	if err := s.Env.CheckFiles(); err != nil {
		return err
	}
	var problems [4]error
	s.endpoints, problems[0] = endpoint.NewSet(s.Config)
	s.keys, problems[1] = record.KeyringFromEnv(s.Env)
	if s.cluster, problems[2] = kafka.Connect(s.Config, s.Env, s.Log); s.cluster != nil {
		s.closers = append(s.closers, s.cluster.Close)
	}
	s.proxies, problems[3] = proxiesFromEnv(s.Env)
	if err := errors.Join(problems[:]...); err != nil {
		return err
	}
	s.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.checks["kafka"] = s.cluster.Ping
	s.prepare = append(s.prepare, s.ensureTopics)

	metricsAddr := config.DefaultIngestMetricsAddr
	if s.Ingest {
		if err := s.addIngest(ctx); err != nil {
			return err
		}
	}
	if s.Processor {
		metricsAddr = config.DefaultProcessorMetricsAddr
		if err := s.addProcessor(ctx); err != nil {
			return err
		}
	}
	s.metrics, err = s.listen(ctx, config.MetricsAddr, metricsAddr)
	return err
}

func (s *Service) ensureTopics(ctx context.Context) error {
	topics := []string{s.cluster.Raw, s.cluster.Rejected}
	if s.Processor { // ingest faces the world, so it should have no rights on the topic that makes shops ship
		topics = append(topics, s.cluster.Status)
	}
	return retry.Until(ctx, s.Log, "set up the topics", func(ctx context.Context) error {
		risks, err := s.cluster.EnsureTopics(ctx, topics)
		if errors.Is(err, kafka.ErrUnfit) || errors.Is(err, kafka.ErrRefused) {
			return retry.Permanent(err)
		}
		if len(risks) > 0 && !s.Disposable {
			s.Log.Warn("a broker's failure can lose acknowledged events", "because", risks)
		}
		return err
	})
}

// listen opens the port whose address is in a variable, with TLS if that port has a certificate.
func (s *Service) listen(ctx context.Context, variable, fallback string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Env.Or(variable, fallback))
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to another address", err, variable)
	}
	s.Addrs[variable] = listener.Addr().String()
	s.closers = append(s.closers, func() { _ = listener.Close() }) // mostly closed already, by its server

	names, can := config.ListenerTLS[variable]
	if !can || !s.Env.Has(names.Cert) && !s.Env.Has(names.Key) {
		return listener, nil
	}
	settings, err := config.ServerTLS(s.Env, names, s.Log)
	if err != nil {
		return nil, err
	}
	return tls.NewListener(listener, settings), nil
}

// Ready is closed once the topics and the schema are in place.
func (s *Service) Ready() <-chan struct{} { return s.ready }

// Run serves until ctx ends, finishes the work in flight, and returns nil. It waits out servers that are
// down, also at the start, and returns an error only for what waiting cannot mend.
func (s *Service) Run(ctx context.Context) error {
	defer s.close()
	// The health port is the first to open and the last to close.
	healthCtx, stopHealth := context.WithCancel(context.WithoutCancel(ctx))
	var health errgroup.Group
	health.Go(func() error { return s.serve(healthCtx, s.metrics, s.healthHandler()) })

	parts, partsCtx := errgroup.WithContext(ctx)
	context.AfterFunc(partsCtx, func() { s.draining.Store(true) })
	for _, part := range s.parts {
		parts.Go(func() error { return part(partsCtx) })
	}
	parts.Go(func() error {
		for _, prepare := range s.prepare {
			if err := prepare(partsCtx); ctx.Err() != nil {
				return nil //nolint:nilerr // being told to stop is no failure
			} else if err != nil {
				return err
			}
		}
		s.Log.Info("ready", "addresses", s.Addrs)
		close(s.ready)
		return nil
	})
	err := parts.Wait()
	stopHealth()
	return errors.Join(err, health.Wait())
}

// whenReady waits for the preparations, and reports false if the service stopped first.
func (s *Service) whenReady(ctx context.Context) bool {
	select {
	case <-s.ready:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Service) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// Package app is the lifecycle of a process: flags, listeners, readiness and the drain. It imports neither service.
// Packages ingest and processor each give it a [Role].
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
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/retry"
	"github.com/tillwire/tillwire/internal/tracing"
)

// Options are the settings of a process.
type Options struct {
	// Disposable means that the data is for development, so topics without replicas cause no warning.
	Disposable bool
	Config     *config.Config
	Env        config.Env
	Log        *slog.Logger
}

// A Service is one process of Tillwire, with one role or both.
type Service struct {
	Options
	// Addrs holds the addresses that it listens on, by the names of their variables.
	Addrs config.Env

	Endpoints endpoint.Set
	Keys      *record.Keyring
	Cluster   *kafka.Cluster
	Registry  *prometheus.Registry
	Tracer    *tracing.Tracer // nil while tracing is off

	proxies  proxies
	topics   []string
	database *Database // nil until a role needs it
	ready    chan struct{}
	draining atomic.Bool
	checks   map[string]func(context.Context) error // for /readyz, by server
	prepare  []func(context.Context) error          // before it is ready
	workers  []func(context.Context) error          // run until the context ends, and drain
	closers  []func()
	metrics  net.Listener
}

// New checks the settings and the secrets, and opens the ports. It waits for no server.
func New(ctx context.Context, options Options, roles ...Role) (*Service, error) {
	s := &Service{
		Options:  options,
		Addrs:    config.Env{},
		Registry: prometheus.NewRegistry(),
		ready:    make(chan struct{}),
		checks:   map[string]func(context.Context) error{},
	}
	if err := s.setUp(ctx, roles); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *Service) setUp(ctx context.Context, roles []Role) (err error) {
	if err := s.Env.CheckFiles(); err != nil {
		return err
	}
	var problems [5]error
	s.Endpoints, problems[0] = endpoint.NewSet(s.Config)
	s.Keys, problems[1] = record.KeyringFromEnv(s.Env)
	s.Cluster, problems[2] = kafka.Connect(s.Config, s.Env, s.Log)
	if s.Cluster != nil {
		s.OnClose(s.Cluster.Close)
	}
	s.proxies, problems[3] = s.Env.Proxies()
	problems[4] = s.startTracing(ctx, roles)
	if err := errors.Join(problems[:]...); err != nil {
		return err
	}
	s.Registry.MustRegister(s.Cluster.Metrics, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.topics = []string{s.Cluster.Raw, s.Cluster.Rejected}
	s.ReadyWhile("kafka", s.Cluster.Ping)
	s.BeforeReady(s.ensureTopics)

	for _, role := range roles {
		if err := role.Add(ctx, s); err != nil {
			return err
		}
	}
	s.metrics, err = s.Listen(ctx, config.MetricsAddr, roles[len(roles)-1].MetricsAddr)
	return err
}

func (s *Service) ensureTopics(ctx context.Context) error {
	return retry.Until(ctx, s.Log, "set up the topics", func(ctx context.Context) error {
		risks, err := s.Cluster.EnsureTopics(ctx, s.topics)
		if _, unfit := errors.AsType[*kafka.UnfitError](err); unfit || errors.Is(err, kafka.ErrSecurityMismatch) {
			return retry.Permanent(err)
		}
		if len(risks) > 0 && !s.Disposable {
			s.Log.Warn("a broker's failure can lose acknowledged events", "because", risks)
		}
		return err
	})
}

// Listen opens the port whose address is in a variable, with TLS if that port has a certificate.
func (s *Service) Listen(ctx context.Context, variable, fallback string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Env.Or(variable, fallback))
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to another address", err, variable)
	}
	s.Addrs[variable] = listener.Addr().String()
	s.OnClose(func() { _ = listener.Close() }) // mostly closed already, by its server

	names, supportsTLS := config.ListenerTLS[variable]
	if !supportsTLS || !s.Env.Has(names.Cert) && !s.Env.Has(names.Key) {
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

// Run serves until ctx ends, finishes the work in flight, and returns nil. It retries while a server is down, also at
// the start, and returns an error only for a fault that a retry cannot fix.
func (s *Service) Run(ctx context.Context) error {
	defer s.close()
	// The health port is the first to open and the last to close.
	healthCtx, stopHealth := context.WithCancel(context.WithoutCancel(ctx))
	var health errgroup.Group
	health.Go(func() error { return s.Serve(healthCtx, s.metrics, s.healthHandler()) })

	workers, workersCtx := errgroup.WithContext(ctx)
	context.AfterFunc(workersCtx, func() { s.draining.Store(true) })
	for _, work := range s.workers {
		workers.Go(func() error { return work(workersCtx) })
	}
	workers.Go(func() error {
		for _, prepare := range s.prepare {
			if err := prepare(workersCtx); ctx.Err() != nil {
				return nil //nolint:nilerr // a shutdown is not a failure
			} else if err != nil {
				return err
			}
		}
		s.Log.Info("ready", "addresses", s.Addrs)
		close(s.ready)
		return nil
	})
	err := workers.Wait()
	stopHealth()
	return errors.Join(err, health.Wait())
}

func (s *Service) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

// Package dev runs all of Tillwire in one process, on servers of its own, for `tillwire dev` and the demo.
package dev

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/ingest"
	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/internal/processor"
	"github.com/tillwire/tillwire/internal/processor/consumer"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
)

//go:embed tillwire.yaml
var defaultConfig []byte

// Options say where to run.
type Options struct {
	Dir       string // holds all that is kept between runs
	Config    string // empty for the one in Dir, which is written if missing and whose secrets are generated
	KafkaAddr string
	Env       config.Env // a server that it names is used instead of a new one
	Observer  consumer.Observer
	Notices   io.Writer // gets the services' warnings
	Quiet     bool      // leaves the warnings out, and keeps only errors
}

// A Stack is both services and their servers, running.
type Stack struct {
	Config    *config.Config
	Endpoints endpoint.Set
	// Env is the given environment with all that the stack added, and Added is that part alone.
	Env, Added config.Env

	stopped chan struct{}
	err     error
	closers []func()
}

// Start returns once the stack is ready. It runs until ctx ends; call [Stack.Wait] to wait for the shutdown.
func Start(ctx context.Context, options Options) (*Stack, error) {
	s := &Stack{Env: maps.Clone(options.Env), Added: config.Env{}, stopped: make(chan struct{})}
	running, err := s.prepare(ctx, options)
	if err != nil {
		s.close()
		return nil, err
	}
	go func() {
		defer close(s.stopped)
		defer s.close()
		s.err = running.Run(ctx)
	}()
	select {
	case <-running.Ready():
		return s, nil
	case <-s.stopped:
		return nil, errors.Join(s.err, ctx.Err())
	}
}

// Wait returns when everything has stopped.
func (s *Stack) Wait() error {
	<-s.stopped
	return s.err
}

func (s *Stack) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *Stack) add(name, value string) { s.Env[name], s.Added[name] = value, value }

func (s *Stack) prepare(ctx context.Context, options Options) (*app.Service, error) {
	if err := s.lock(options.Dir); err != nil {
		return nil, err
	}
	if err := s.configure(options); err != nil {
		return nil, err
	}
	level := max(s.Config.Level(), slog.LevelWarn)
	if options.Quiet {
		level = slog.LevelError
	}
	log := slog.New(slog.NewTextHandler(options.Notices, &slog.HandlerOptions{Level: level}))
	if s.Env.Get(config.KafkaBrokers) == "" {
		if err := s.startBroker(ctx, options); err != nil {
			return nil, err
		}
	}
	if s.Env.Get(config.DatabaseURL) == "" {
		server, err := postgres.Start(ctx, postgres.Options{Dir: filepath.Join(options.Dir, "postgres"), Notices: options.Notices})
		if err != nil {
			return nil, err
		}
		s.closers = append(s.closers, server.Stop)
		s.add(config.DatabaseURL, server.URL("postgres"))
	}

	s.Env[config.IngestAddr] = s.Env.Or(config.IngestAddr, "127.0.0.1"+config.DefaultIngestAddr)
	running, err := app.New(ctx, app.Options{Disposable: true, Config: s.Config, Env: maps.Clone(s.Env), Log: log},
		ingest.Role, processor.Role(options.Observer))
	if err != nil {
		return nil, err
	}
	for name, addr := range running.Addrs {
		s.add(name, addr)
	}
	s.closers = append(s.closers, func() { _ = os.Remove(EnvFile(options.Dir)) }) // a stale one is not read anyway
	return running, writeEnv(EnvFile(options.Dir), s.Added)
}

func (s *Stack) lock(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(lockFile(dir))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another `tillwire dev` is running on %s; stop it, or pass another --data", dir)
	}
	s.closers = append(s.closers, func() { _ = lock.Close() }) // it ends with the process in any case
	return nil
}

// configure loads the config, and generates the keys that the environment lacks.
func (s *Stack) configure(options Options) (err error) {
	path := options.Config
	if path == "" {
		path = filepath.Join(options.Dir, "tillwire.yaml")
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			if err := os.WriteFile(path, defaultConfig, 0o644); err != nil {
				return err
			}
		}
	}
	if s.Config, err = config.Load(path); err != nil {
		return err
	}
	if s.Endpoints, err = endpoint.NewSet(s.Config); err != nil {
		return err
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	s.add(config.File, path)

	needed := []string{config.SealKeys, config.AdminToken}
	if options.Config == "" { // in the user's own config, a missing secret is an error
		for _, e := range s.Endpoints {
			for _, secret := range e.Secrets {
				needed = append(needed, secret.Env)
			}
			if err := generateKeyFile(e.KeyFile); err != nil {
				return err
			}
		}
	}
	return s.generateKeys(options.Dir, needed)
}

func (s *Stack) startBroker(ctx context.Context, options Options) error {
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.DataDir(filepath.Join(options.Dir, "kafka")),
		kfake.SyncWrites(),
		kfake.ListenFn(func(network, _ string) (net.Listener, error) {
			return new(net.ListenConfig).Listen(ctx, network, options.KafkaAddr)
		}),
	)
	if err != nil {
		return fmt.Errorf("start the embedded broker (--kafka-addr moves it): %w", err)
	}
	s.closers = append(s.closers, cluster.Close)
	s.add(config.KafkaBrokers, cluster.ListenAddrs()[0])
	return nil
}

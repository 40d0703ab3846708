package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/test/rig"
)

const (
	secret     = "whsec_the-benchmarks-secret"
	adminToken = "the-benchmarks-admin-token"
)

// A site is a database and topics of their own, and the services that run on them.
type site struct {
	*lab
	name     string
	db       *pgx.Conn // never delayed
	env      config.Env
	proxy    *toxiproxy.Proxy // nil unless the database is delayed
	services []*rig.Service
	started  int
}

// onSite runs a measurement on a new site, whose services reach the database with a delay if they are far.
func (l *lab) onSite(ctx context.Context, far bool, measure func(*site) error) (err error) {
	l.serial++
	s := &site{lab: l, name: fmt.Sprint("site", l.serial)}
	if err := l.exec(ctx, "CREATE DATABASE "+s.name); err != nil {
		return err
	}
	s.env = config.Env{
		config.KafkaBrokers: l.kafka.Brokers(),
		config.DatabaseURL:  l.postgres.URL(s.name),
		config.SealKeys:     "the-benchmarks-seal-key-0123456789",
		config.AdminToken:   adminToken,
		"SECRET":            secret,
	}
	if s.db, err = pgx.Connect(ctx, l.postgres.URL(s.name)); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, s.remove(ctx)) }()
	if far {
		if err := s.delayDatabase(); err != nil {
			return err
		}
	}
	return measure(s)
}

// delayDatabase adds a millisecond to each round trip.
func (s *site) delayDatabase() error {
	address, err := url.Parse(s.env[config.DatabaseURL])
	if err != nil {
		return err
	}
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(prometheus.NewRegistry()), zerolog.Nop())
	s.proxy = toxiproxy.NewProxy(owner, s.name, "127.0.0.1:0", address.Host)
	if _, err := s.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "latency", "attributes": {"latency": 1}}`)); err != nil {
		return err
	}
	if err := s.proxy.Start(); err != nil {
		return err
	}
	address.Host = s.proxy.Listen
	s.env[config.DatabaseURL] = address.String()
	return nil
}

func (s *site) remove(ctx context.Context) error {
	for _, service := range s.services {
		service.End(syscall.SIGKILL)
	}
	if s.proxy != nil {
		s.proxy.Stop()
	}
	_, err := s.admin.DeleteTopics(ctx, s.rawTopic(), s.statusTopic(), s.name+".payments.rejected")
	return errors.Join(err, s.db.Close(ctx), s.exec(ctx, "DROP DATABASE "+s.name+" WITH (FORCE)"))
}

func (s *site) rawTopic() string    { return s.name + ".payments.raw" }
func (s *site) statusTopic() string { return s.name + ".orders.status" }
func (s *site) group() string       { return s.name + ".tillwire-processor" }

// configFile leaves everything at its default but for the settings given.
func (s *site) configFile(settings string) string {
	return fmt.Sprintf("kafka: {topic_prefix: %s.}\nendpoints: {stripe: {provider: stripe, secrets: [{env: SECRET}]}}\n%s\n", s.name, settings)
}

// start runs one of the lab's binaries, and waits until it is ready.
func (s *site) start(ctx context.Context, binary, settings string, env config.Env) (*rig.Service, error) {
	s.started++
	all := maps.Clone(s.env)
	maps.Copy(all, env)
	service, err := rig.Start(ctx, rig.Options{
		Binary: filepath.Join(s.dir, binary), Dir: filepath.Join(s.dir, s.name, fmt.Sprint(s.started)), Config: s.configFile(settings), Env: all,
	})
	if err != nil {
		return nil, err
	}
	s.services = append(s.services, service)
	return service, service.WaitReady(ctx)
}

// stopAll lets each service drain.
func (s *site) stopAll() (err error) {
	for _, service := range s.services {
		err = errors.Join(err, service.Stop())
	}
	s.services = nil
	return err
}

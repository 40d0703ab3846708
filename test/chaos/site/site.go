// Package site runs the installation that a fault run breaks, and reads back what it holds.
package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/harness"
)

const ingests, processors = 2, 3

// Partitions is how many the topics start with.
const Partitions = 6

// Options say what to run.
type Options struct {
	Name     string // sets its topics and groups apart from those of earlier sites
	Dir, Bin string
	Config   string     // all of the config file but for its kafka section
	Secrets  config.Env // those that the config names
}

// A Site is one installation, with a PostgreSQL of its own.
type Site struct {
	*Servers
	*harness.Installation
	Ingests, Processors []*Service
	PostgresDir         string // what [Site.StartDatabase] runs on
}

// A Service is an ingest or a processor, with its own link to the database.
type Service struct {
	*harness.Service
	Database *Link
}

// Start returns once all of a new site is ready.
func Start(ctx context.Context, servers *Servers, options Options) (*Site, error) {
	s := &Site{Servers: servers, PostgresDir: filepath.Join(options.Dir, "postgres")}
	if err := s.start(ctx, options); err != nil {
		s.Close()
		return nil, fmt.Errorf("start %s: %w", options.Name, err)
	}
	return s, nil
}

func (s *Site) start(ctx context.Context, options Options) (err error) {
	if err := s.StartDatabase(ctx); err != nil {
		return err
	}
	if s.Installation, err = s.Install(ctx, options.Name, options.Dir); err != nil {
		return err
	}
	// The limit is how long anything may take to recover by itself.
	s.Poll = poll.Policy{Interval: 200 * time.Millisecond, Limit: 3 * time.Minute}
	s.Bin, s.Config, s.Partitions = options.Bin, options.Config, Partitions
	maps.Copy(s.Env, options.Secrets)
	if s.Ingests, err = s.launch(ctx, "ingest", ingests); err != nil {
		return err
	}
	if s.Processors, err = s.launch(ctx, "processor", processors); err != nil {
		return err
	}
	s.API = s.AdminClients()[0]
	for _, service := range s.Services {
		if err := service.WaitReady(ctx); err != nil {
			return err
		}
	}
	return s.Kafka.WaitInSync(ctx)
}

func (s *Site) launch(ctx context.Context, program string, count int) (services []*Service, err error) {
	for range count {
		proxy, err := s.ProxyDatabase(ctx)
		if err != nil {
			return nil, err
		}
		link, err := newLink(proxy)
		if err != nil {
			return nil, err
		}
		service, err := s.Launch(ctx, program)
		if err != nil {
			return nil, err
		}
		services = append(services, &Service{service, link})
	}
	return services, nil
}

// StartDatabase starts the site's PostgreSQL. It needs no fsync: what a killed process has written outlives it.
func (s *Site) StartDatabase(ctx context.Context) error {
	return s.StartPostgres(ctx, s.PostgresDir, "fsync=off", "max_connections=200")
}

// AllServices returns the processors and then the ingests.
func (s *Site) AllServices() []*Service { return slices.Concat(s.Processors, s.Ingests) }

// IngestURLs returns the addresses that providers call.
func (s *Site) IngestURLs() (urls []string) {
	for _, ingest := range s.Ingests {
		urls = append(urls, ingest.IngestURL())
	}
	return urls
}

// AdminClients returns a client for each processor.
func (s *Site) AdminClients() (clients []*admin.Client) {
	for _, processor := range s.Processors {
		client := s.Admin(processor.AdminURL())
		client.HTTPClient = &http.Client{Timeout: 5 * time.Second}
		clients = append(clients, client)
	}
	return clients
}

// Close ends the site's processes. It leaves its directory and its topics.
func (s *Site) Close() {
	if s.Installation != nil {
		s.Installation.Close()
	}
	if s.Postgres != nil {
		s.Postgres.End(syscall.SIGQUIT)
	}
}

// Discard deletes a closed site's data, and leaves its logs. A broker then has less to recover at its next start.
func (s *Site) Discard(ctx context.Context) error {
	data, err := filepath.Glob(filepath.Join(s.Dir, "postgres*", "data"))
	for _, dir := range data {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return errors.Join(err, s.DeleteTopics(ctx))
}

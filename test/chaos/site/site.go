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
	"github.com/tillwire/tillwire/test/harness/receiver"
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
	Fsync    bool       // PostgreSQL's setting
}

// A Site is one installation, with a PostgreSQL of its own.
type Site struct {
	*Servers
	*harness.Installation
	Ingests, Processors []*Service
	PostgresDir         string             // what [Site.StartDatabase] runs on
	Admins              []*admin.Client    // one for each processor
	Consumer            *Consumer          // of the status topic
	Receiver            *receiver.Receiver // of the destination
	// ToolDatabase is the link through which the tillwire command reaches the database.
	ToolDatabase *Link

	settings  []string // PostgreSQL's
	closers   []func()
	destroyed map[position]destroyedWebhook
	truncated []int32 // partitions
}

// A Service is an ingest or a processor, with its own link to the database.
type Service struct {
	*harness.Service
	Database *Link
}

// Start returns once all of a new site is ready.
func Start(ctx context.Context, servers *Servers, options Options) (*Site, error) {
	s := &Site{Servers: servers, PostgresDir: filepath.Join(options.Dir, "postgres"), destroyed: map[position]destroyedWebhook{}}
	// Segments that are not recycled keep a backup small.
	s.settings = []string{fmt.Sprint("fsync=", options.Fsync), "max_connections=200", "wal_recycle=off"}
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
	// The limit is how long anything may take to recover by itself, while other faults go on.
	s.Poll = poll.Policy{Interval: 200 * time.Millisecond, Limit: 10 * time.Minute}
	s.Bin, s.Config, s.Partitions = options.Bin, options.Config, Partitions
	maps.Copy(s.Env, options.Secrets)
	s.startReceiver()
	if s.Ingests, err = s.launch(ctx, "ingest", ingests); err != nil {
		return err
	}
	if s.Processors, err = s.launch(ctx, "processor", processors); err != nil {
		return err
	}
	if s.ToolDatabase, err = s.linkDatabase(ctx); err != nil {
		return err
	}
	for _, processor := range s.Processors {
		client := s.Admin(processor.AdminURL())
		client.HTTPClient = &http.Client{Timeout: callTimeout}
		s.Admins = append(s.Admins, client)
	}
	s.API = s.Admins[0]
	for _, service := range s.Services {
		if err := service.WaitReady(ctx); err != nil {
			return err
		}
	}
	if err := s.Kafka.WaitInSync(ctx); err != nil {
		return err
	}
	s.Consumer, err = startConsumer(s.Installation)
	return err
}

// linkDatabase has what starts from now on reach the database through a new link.
func (s *Site) linkDatabase(ctx context.Context) (*Link, error) {
	proxy, err := s.ProxyDatabase(ctx)
	if err != nil {
		return nil, err
	}
	return newLink(proxy)
}

func (s *Site) launch(ctx context.Context, program string, count int) (services []*Service, err error) {
	for range count {
		link, err := s.linkDatabase(ctx)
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

// StartDatabase starts the site's PostgreSQL.
func (s *Site) StartDatabase(ctx context.Context) error {
	return s.StartPostgres(ctx, s.PostgresDir, s.settings...)
}

// Configure writes the config that the services and the tillwire command read at their next start.
func (s *Site) Configure(text string) (err error) {
	s.Config = text
	for _, service := range s.Services {
		err = errors.Join(err, os.WriteFile(service.Env[config.File], s.ConfigFile(), 0o600))
	}
	return err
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

// Close ends the site's processes. It leaves its directory and its topics.
func (s *Site) Close() {
	if s.Consumer != nil {
		s.Consumer.stop()
	}
	for _, closer := range s.closers {
		closer()
	}
	s.closers = nil
	if s.Installation != nil {
		s.Installation.Close()
	}
	if s.Receiver != nil {
		s.Receiver.Close()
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

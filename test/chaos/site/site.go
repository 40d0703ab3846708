// Package site runs the installation that a fault run breaks, and reads back what it holds.
package site

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/internal/local/process"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/rig"
)

const (
	ingests, processors = 2, 3
	database            = "postgres"
)

// Partitions is how many the topics start with.
const Partitions = 6

// Options say what to run.
type Options struct {
	Name     string // sets its topics and groups apart from those of earlier sites
	Dir      string
	Kafka    *Kafka
	Binaries rig.Binaries
	Config   string     // all of the config file but for its kafka section
	Secrets  config.Env // those that the config names
}

// A Site is one installation, with a PostgreSQL of its own.
type Site struct {
	Options
	Ingests, Processors []*Service
	Postgres            *postgres.Server
	PostgresDir         string // what [Site.StartPostgres] runs on
	RawTopic            string

	statusTopic, token string
	postgresAddr       netip.AddrPort
}

// A Service is an ingest or a processor, with its own link to the database.
type Service struct {
	*rig.Service
	Name     string
	Database *Link
}

// Start returns once all of a new site is ready.
func Start(ctx context.Context, options Options) (*Site, error) {
	s := &Site{
		Options: options, PostgresDir: filepath.Join(options.Dir, "postgres"), token: rand.Text(),
		RawTopic: options.Name + ".payments.raw", statusTopic: options.Name + ".orders.status",
	}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("start %s: %w", options.Name, err)
	}
	return s, nil
}

func (s *Site) start(ctx context.Context) error {
	addr, err := process.FreeAddr(ctx)
	if err != nil {
		return err
	}
	s.postgresAddr = netip.MustParseAddrPort(addr)
	if err := s.StartPostgres(ctx); err != nil {
		return err
	}
	env := config.Env{config.KafkaBrokers: s.Kafka.Brokers(), config.SealKeys: NewSealKey(), config.AdminToken: s.token}
	maps.Copy(env, s.Secrets)
	for i := range ingests {
		if err := s.add(ctx, &s.Ingests, fmt.Sprint("ingest-", i), s.Binaries.Ingest, env); err != nil {
			return err
		}
	}
	for i := range processors {
		if err := s.add(ctx, &s.Processors, fmt.Sprint("processor-", i), s.Binaries.Processor, env); err != nil {
			return err
		}
	}
	for _, service := range s.Services() {
		if err := service.WaitReady(ctx); err != nil {
			return err
		}
	}
	return s.Kafka.WaitInSync(ctx)
}

func (s *Site) add(ctx context.Context, to *[]*Service, name, binary string, env config.Env) error {
	link, err := newLink(ctx, s.postgresAddr.String())
	if err != nil {
		return err
	}
	env[config.DatabaseURL] = strings.Replace(s.Postgres.URL(database), s.postgresAddr.String(), link.Listen, 1)
	service, err := rig.Start(ctx, rig.Options{
		Binary: binary, Dir: filepath.Join(s.Dir, name), Env: env,
		Config: fmt.Sprintf("kafka: {topic_prefix: %s., partitions: %d}\n%s", s.Name, Partitions, s.Config),
	})
	if err != nil {
		link.Stop()
		return err
	}
	*to = append(*to, &Service{service, name, link})
	return nil
}

// NewSealKey makes up a seal key.
func NewSealKey() string { return rand.Text() + rand.Text() }

// StartPostgres starts the database server, always on the same port.
func (s *Site) StartPostgres(ctx context.Context) error {
	server, err := postgres.Start(ctx, postgres.Options{
		Dir: s.PostgresDir, Port: int(s.postgresAddr.Port()), Notices: io.Discard,
		// What a killed process has written outlives it, synced or not.
		Settings: []string{"fsync=off", "max_connections=200"},
	})
	if err == nil {
		s.Postgres = server
	}
	return err
}

// Services returns the processors and then the ingests.
func (s *Site) Services() []*Service { return slices.Concat(s.Processors, s.Ingests) }

// IngestURLs returns the addresses that providers call.
func (s *Site) IngestURLs() (urls []string) {
	for _, ingest := range s.Ingests {
		urls = append(urls, ingest.URL)
	}
	return urls
}

// AdminClients returns a client for each processor.
func (s *Site) AdminClients() (clients []*admin.Client) {
	for _, processor := range s.Processors {
		clients = append(clients, &admin.Client{BaseURL: processor.URL, Token: s.token, HTTPClient: &http.Client{Timeout: 5 * time.Second}})
	}
	return clients
}

// Close ends the site's processes. It leaves its directory and its topics.
func (s *Site) Close() {
	for _, service := range s.Services() {
		service.End(syscall.SIGKILL)
		service.Database.Stop()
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
	_, topicsErr := s.Kafka.Admin.DeleteTopics(ctx, s.RawTopic, s.statusTopic, s.Name+".payments.rejected")
	return errors.Join(err, topicsErr)
}

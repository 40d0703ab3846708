// Package harness runs Tillwire and its servers on loopback, for the tests and for the programs that measure,
// overload and break it.
//
// [Servers] are PostgreSQL and Apache Kafka. An [Installation] is a database and topics on them, with its services.
// A test gets servers that its whole package shares from [Database] and [Kafka], and fails if they cannot be started.
package harness

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/internal/local/process"
)

// Servers are child processes that installations share. The zero value has none running.
type Servers struct {
	Postgres   *postgres.Server
	Kafka      *kafka.Cluster
	KafkaAdmin *kadm.Client // goes around any proxy

	postgresAddr netip.AddrPort
}

// StartPostgres starts the database server on the data in a directory. After a crash or a restore it can be
// called again, and uses the same port.
func (s *Servers) StartPostgres(ctx context.Context, dir string, settings ...string) error {
	if !s.postgresAddr.IsValid() {
		addr, err := process.FreeAddr(ctx)
		if err != nil {
			return err
		}
		s.postgresAddr = netip.MustParseAddrPort(addr)
	}
	server, err := postgres.Start(ctx, postgres.Options{Dir: dir, Port: int(s.postgresAddr.Port()), Settings: settings, Notices: os.Stderr})
	if err == nil {
		s.Postgres = server
	}
	return err
}

// UsePostgres makes a running server the database server, as after a failover. Later starts use its port.
func (s *Servers) UsePostgres(server *postgres.Server) {
	s.Postgres, s.postgresAddr = server, netip.AddrPortFrom(s.postgresAddr.Addr(), uint16(server.Port))
}

// StartKafka starts the brokers.
func (s *Servers) StartKafka(ctx context.Context, options kafka.Options) (err error) {
	if s.Kafka, err = kafka.Start(ctx, options); err != nil {
		return err
	}
	s.KafkaAdmin, err = kadm.NewOptClient(kgo.SeedBrokers(s.Kafka.DirectAddrs()...))
	return err
}

// Install makes a database of that name, and returns an installation on it. Its files go into dir.
func (s *Servers) Install(ctx context.Context, name, dir string) (*Installation, error) {
	database, err := createDatabase(ctx, s.Postgres.URL("postgres"), name)
	if err != nil {
		return nil, err
	}
	in := NewInstallation(name+".", dir, s.Kafka.Brokers(), database)
	in.Brokers = s.Kafka.DirectAddrs()
	return in, nil
}

// Exec runs a statement that concerns the whole database server.
func (s *Servers) Exec(ctx context.Context, statement string) error {
	return execute(ctx, s.Postgres.URL("postgres"), statement)
}

// Stop stops whatever has been started, and leaves its data.
func (s *Servers) Stop() {
	if s.KafkaAdmin != nil {
		s.KafkaAdmin.Close()
	}
	if s.Kafka != nil {
		s.Kafka.Stop()
	}
	if s.Postgres != nil {
		s.Postgres.Stop()
	}
}

func createDatabase(ctx context.Context, serverURL, name string) (databaseURL string, err error) {
	address, err := url.Parse(serverURL)
	if err != nil {
		return "", err
	}
	address.Path = name
	return address.String(), execute(ctx, serverURL, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
}

func execute(ctx context.Context, databaseURL, statements string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statements); err != nil {
		return fmt.Errorf("%.500s: %w", statements, err)
	}
	return nil
}

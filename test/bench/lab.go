package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/rig"
)

// The same server serves Tillwire and the baseline.
var postgresSettings = []string{
	"fsync=on", "synchronous_commit=on", "full_page_writes=on",
	"shared_buffers=4GB", "max_wal_size=16GB", "checkpoint_timeout=15min", "max_connections=200",
}

// A lab is the servers and binaries that all runs share.
type lab struct {
	dir      string
	binaries rig.Binaries
	kafka    *kafka.Cluster
	postgres *postgres.Server
	admin    *kadm.Client
	serial   uint64 // names sites and seeds loads
}

// newLab gives a quick run a JVM without its optimizing compiler, which would take up to a quarter of the CPU
// for all of so short a run.
func newLab(ctx context.Context, quick bool) (l *lab, err error) {
	l = &lab{}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	if l.dir, err = os.MkdirTemp("", "tillwire-bench-"); err != nil {
		return l, err
	}
	// As root, PostgreSQL runs under another account, which must be able to reach its directory.
	if err = errors.Join(os.Chmod(l.dir, 0o755), os.Mkdir(filepath.Join(l.dir, "kafka"), 0o700)); err != nil {
		return l, err
	}
	const module = "github.com/tillwire/tillwire/"
	if l.binaries, err = rig.Build(ctx, l.dir, module+"cmd/tillwire", module+"test/bench/baseline"); err != nil {
		return l, err
	}
	l.postgres, err = postgres.Start(ctx, postgres.Options{Dir: filepath.Join(l.dir, "postgres"), Settings: postgresSettings, Notices: os.Stderr})
	if err != nil {
		return l, err
	}
	l.kafka, err = kafka.Start(ctx, kafka.Options{
		Dir: filepath.Join(l.dir, "kafka"), HeapMiB: 1024, Throughput: !quick,
		Properties: map[string]string{"log.segment.delete.delay.ms": "0"},
	})
	if err != nil {
		return l, err
	}
	l.admin, err = kadm.NewOptClient(kgo.SeedBrokers(l.kafka.Brokers()))
	return l, err
}

func (l *lab) close() {
	if l.admin != nil {
		l.admin.Close()
	}
	if l.kafka != nil {
		l.kafka.Stop()
	}
	if l.postgres != nil {
		l.postgres.Stop()
	}
	_ = os.RemoveAll(l.dir) // it is the system's to clear otherwise
}

func (l *lab) newLoad(deliveries int, hot bool) *load.Load {
	l.serial++
	return load.New(l.serial, deliveries, hot)
}

// exec runs a statement that concerns the whole server.
func (l *lab) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, l.postgres.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		return fmt.Errorf("%s: %w", strings.ToLower(statement), err)
	}
	return nil
}

// await asks until the answer is yes. The interval is the resolution of a run's time.
func await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for ticks := time.Tick(40 * time.Millisecond); ; {
		if yes, err := done(); err != nil || yes {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return fmt.Errorf("wait until %s: %w", what, ctx.Err())
		}
	}
}

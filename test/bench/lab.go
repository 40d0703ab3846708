package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// The same server serves Tillwire and the baseline.
var postgresSettings = []string{
	"fsync=on", "synchronous_commit=on", "full_page_writes=on",
	"shared_buffers=4GB", "max_wal_size=16GB", "checkpoint_timeout=15min", "max_connections=200",
}

// A lab is the servers and binaries that all runs share.
type lab struct {
	harness.Servers
	dir    string
	serial uint64 // names sites and seeds loads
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
	if err = harness.Build(ctx, l.dir, "./cmd/...", "./test/bench/baseline"); err != nil {
		return l, err
	}
	if err = l.StartPostgres(ctx, filepath.Join(l.dir, "postgres"), postgresSettings...); err != nil {
		return l, err
	}
	return l, l.StartKafka(ctx, kafka.Options{
		Dir: filepath.Join(l.dir, "kafka"), HeapMiB: 1024, Throughput: !quick,
		Properties: map[string]string{"log.segment.delete.delay.ms": "0"},
	})
}

func (l *lab) close() {
	l.Stop()
	_ = os.RemoveAll(l.dir) // it is the system's to clear otherwise
}

func (l *lab) newLoad(deliveries int, hot bool) *load.Load {
	l.serial++
	return load.New(l.serial, deliveries, hot)
}

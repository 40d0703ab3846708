package main

import (
	"context"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/internal/local/postgres"
	"github.com/tillwire/tillwire/test/rig"
)

// servers are what all scenarios share.
type servers struct {
	dir      string
	binaries rig.Binaries
	kafka    *kafka.Cluster
	postgres *postgres.Server
}

func startServers(ctx context.Context, dir string) (*servers, error) {
	if err := os.Chmod(dir, 0o711); err != nil { // under root, PostgreSQL runs as another user
		return nil, err
	}
	s := &servers{dir: dir}
	var starts errgroup.Group
	starts.Go(func() (err error) {
		s.binaries, err = rig.Build(ctx, dir)
		return err
	})
	starts.Go(func() (err error) {
		s.kafka, err = kafka.Start(ctx, kafka.Options{Dir: filepath.Join(dir, "kafka")})
		return err
	})
	starts.Go(func() (err error) {
		s.postgres, err = postgres.Start(ctx, postgres.Options{Dir: filepath.Join(dir, "postgres"), Notices: os.Stderr})
		return err
	})
	if err := starts.Wait(); err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *servers) stop() {
	if s.kafka != nil {
		s.kafka.Stop()
	}
	if s.postgres != nil {
		s.postgres.Stop()
	}
}

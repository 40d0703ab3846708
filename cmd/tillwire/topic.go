package main

import (
	"context"
	"errors"
	"sync"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/engine/recovery"
	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A topicReader reads the raw topic itself, for the commands that handle payloads: the admin API never does.
type topicReader struct {
	config  *config.Config
	cluster *kafka.Cluster
	decoder decode.Decoder
}

func (s *session) openTopic(ctx context.Context) (*topicReader, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	r := &topicReader{config: cfg}
	var problems [2]error
	r.decoder.Endpoints, problems[0] = endpoint.NewSet(cfg)
	r.decoder.Keys, problems[1] = record.KeyringFromEnv(s.env())
	if err := errors.Join(problems[:]...); err != nil {
		return nil, err
	}
	r.cluster, err = s.connectKafka(ctx, cfg)
	return r, err
}

func (s *session) connectKafka(ctx context.Context, cfg *config.Config) (*kafka.Cluster, error) {
	cluster, err := kafka.Connect(cfg, s.env(), s.log())
	if err != nil {
		return nil, err
	}
	if err := cluster.Ping(ctx); err != nil {
		cluster.Close()
		return nil, errors.Join(errors.New("no broker in "+config.KafkaBrokers+" answers"), err)
	}
	return cluster, nil
}

// openInstallation opens the database, which the caller closes, and does not check that it belongs to the cluster.
func (s *session) openInstallation(ctx context.Context, cluster *kafka.Cluster) (in identity.Installation, err error) {
	if s.env().Has(config.SealKeys) {
		keys, err := record.KeyringFromEnv(s.env())
		if err != nil {
			return in, err
		}
		in.SealKeyIDs = keys.IDs()
	}
	in.Cluster = cluster
	in.Store, err = store.Open(ctx, s.env())
	return in, err
}

// openStore opens the database for a command that writes to it. It tracks the group offsets until it is closed, so
// that the engine refuses writes if the database has lost commits.
func (s *session) openStore(ctx context.Context, cluster *kafka.Cluster) (db *store.Store, closeStore func(), err error) {
	in, err := s.openInstallation(ctx, cluster)
	if err != nil {
		return nil, nil, err
	}
	db = in.Store
	if err := in.Verify(ctx); err != nil {
		db.Close()
		return nil, nil, err
	}
	watch := recovery.Watcher{Cluster: cluster, Store: db, Log: s.log()}
	if err := watch.ReadGroupOffsets(ctx); err != nil {
		db.Close()
		return nil, nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { watch.TrackGroupOffsets(ctx) })
	return db, func() {
		stop()
		watching.Wait()
		db.Close()
	}, nil
}

package main

import (
	"context"
	"errors"

	"github.com/tillwire/tillwire/internal/broker"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/decode"
	"github.com/tillwire/tillwire/internal/endpoint"
	"github.com/tillwire/tillwire/internal/record"
)

// A topicReader reads the raw topic itself, for the commands that handle payloads: the admin API never does.
type topicReader struct {
	config  *config.Config
	cluster *broker.Cluster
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
	if r.cluster, err = broker.Connect(cfg, s.env(), s.log()); err != nil {
		return nil, err
	}
	if err := r.cluster.Ping(ctx); err != nil {
		r.cluster.Close()
		return nil, errors.Join(errors.New("no broker in "+config.KafkaBrokers+" answers"), err)
	}
	return r, nil
}

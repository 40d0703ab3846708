package main

import (
	"context"
	"fmt"
	"io"

	"github.com/tillwire/tillwire/internal/config"
)

type rebindCommand struct{}

type rebinding struct {
	Topic string `json:"topic"`
}

func (*rebindCommand) Run(ctx context.Context, s *session) error {
	if _, err := s.env().Require(config.SealKeys); err != nil {
		return err
	}
	cfg, err := s.config()
	if err != nil {
		return err
	}
	cluster, err := s.connectKafka(ctx, cfg)
	if err != nil {
		return err
	}
	defer cluster.Close()
	in, err := s.openInstallation(ctx, cluster)
	if err != nil {
		return err
	}
	defer in.Store.Close()
	if err := in.Rebind(ctx); err != nil {
		return err
	}
	return show(s, rebinding{cluster.Raw}, func(out io.Writer, r rebinding) {
		fmt.Fprintf(out, "The database now belongs to %s on these brokers, and to these seal keys.\n"+
			"If its offsets are of another topic, the partitions stop until you run `tillwire resume --all`.\n", r.Topic)
	})
}

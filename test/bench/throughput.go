package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// drain times a new processor, from its start, on a backlog that waits for it.
func (s *site) drain(ctx context.Context, l *load.Load, settings string) (run, error) {
	if err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	if err := s.StopServices(); err != nil {
		return run{}, err
	}
	if err := s.fillBacklog(ctx, l); err != nil {
		return run{}, err
	}
	s.Config = configText + settings
	r, err := s.time(ctx, len(l.Events), func() error {
		if _, err := s.Start(ctx, "processor"); err != nil {
			return err
		}
		return s.Drain(ctx)
	})
	if err != nil {
		return r, err
	}
	if err := s.StopServices(); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// endToEnd times both services from the first request to the broker's ack of the last status event.
func (s *site) endToEnd(ctx context.Context, l *load.Load) (run, error) {
	if err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	ingest, err := s.Start(ctx, "ingest")
	if err != nil {
		return run{}, err
	}
	g := generator{ingest.IngestURL(), requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(l.Events)); err != nil {
			return err
		}
		return s.Drain(ctx)
	})
	if err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// synchronous is endToEnd for the textbook handler, with a pool of so many connections.
func (s *site) synchronous(ctx context.Context, l *load.Load, pool int) (run, error) {
	if _, err := s.KafkaAdmin.CreateTopic(ctx, s.Partitions, 1, nil, s.Prefix+harness.StatusTopic); err != nil {
		return run{}, err
	}
	s.Env[config.DatabaseURL] += fmt.Sprintf("&pool_max_conns=%d&pool_min_conns=%[1]d", pool)
	s.Env["TOPIC"] = s.Prefix + harness.StatusTopic
	handler, err := s.Start(ctx, "baseline")
	if err != nil {
		return run{}, err
	}
	orders := pgx.CopyFromSlice(l.Orders, func(order int) ([]any, error) { return []any{l.OrderID(order), load.Amount}, nil })
	if _, err := s.db.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id", "amount"}, orders); err != nil {
		return run{}, err
	}
	g := generator{handler.IngestURL(), requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(l.Events)); err != nil {
			return err
		}
		return s.Poll.Until(ctx, "the outbox is empty", func() error {
			var empty bool
			err := s.db.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM outbox)`).Scan(&empty)
			return cmp.Or(err, poll.Require(empty, "it has rows"))
		})
	})
	if err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// ingest times the acknowledgements alone. The processor runs only afterwards, for the check.
func (s *site) ingest(ctx context.Context, l *load.Load) (run, error) {
	if err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	if err := s.StopServices(); err != nil {
		return run{}, err
	}
	ingest, err := s.Start(ctx, "ingest")
	if err != nil {
		return run{}, err
	}
	g := generator{ingest.IngestURL(), requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error { return g.flood(ctx, len(l.Events)) })
	if err != nil {
		return r, err
	}
	if _, err := s.Start(ctx, "processor"); err != nil {
		return r, err
	}
	if err := s.Drain(ctx); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// noOp times a server that only reads each body, on so many connections.
func (s *site) noOp(ctx context.Context, l *load.Load, connections int) (run, error) {
	delete(s.Env, config.DatabaseURL)
	server, err := s.Start(ctx, "baseline")
	if err != nil {
		return run{}, err
	}
	g, count := generator{server.IngestURL(), requestsOf(l), connections}, 2*len(l.Events)
	return s.time(ctx, count, func() error { return g.flood(ctx, count) })
}

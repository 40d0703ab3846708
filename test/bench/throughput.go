package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/test/bench/load"
)

// drain times a new processor, from its start, on a backlog that waits for it.
func (s *site) drain(ctx context.Context, l *load.Load, settings string) (run, error) {
	if _, err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	if err := s.stopAll(); err != nil {
		return run{}, err
	}
	if err := s.fillBacklog(ctx, l); err != nil {
		return run{}, err
	}
	r, err := s.time(ctx, len(l.Events), func() error {
		processor, err := s.start(ctx, "processor", settings, nil)
		if err != nil {
			return err
		}
		return awaitIdle(ctx, processor)
	})
	if err != nil {
		return r, err
	}
	if err := s.stopAll(); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// endToEnd times both services from the first request to the broker's ack of the last status event.
func (s *site) endToEnd(ctx context.Context, l *load.Load) (run, error) {
	processor, err := s.prepare(ctx, l)
	if err != nil {
		return run{}, err
	}
	ingest, err := s.start(ctx, "ingest", "", nil)
	if err != nil {
		return run{}, err
	}
	g := generator{ingest.URL, requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(l.Events)); err != nil {
			return err
		}
		return awaitIdle(ctx, processor)
	})
	if err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// synchronous is endToEnd for the textbook handler, with a pool of so many connections.
func (s *site) synchronous(ctx context.Context, l *load.Load, pool int) (run, error) {
	if _, err := s.admin.CreateTopic(ctx, config.Default().Kafka.Partitions, 1, nil, s.statusTopic()); err != nil {
		return run{}, err
	}
	handler, err := s.start(ctx, "baseline", "", config.Env{
		config.DatabaseURL: fmt.Sprintf("%s&pool_max_conns=%d&pool_min_conns=%[2]d", s.env[config.DatabaseURL], pool),
		"TOPIC":            s.statusTopic(),
	})
	if err != nil {
		return run{}, err
	}
	orders := pgx.CopyFromSlice(l.Orders, func(order int) ([]any, error) { return []any{l.OrderID(order), load.Amount}, nil })
	if _, err := s.db.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id", "amount"}, orders); err != nil {
		return run{}, err
	}
	g := generator{handler.URL, requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(l.Events)); err != nil {
			return err
		}
		return await(ctx, "the outbox is empty", func() (empty bool, err error) {
			err = s.db.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM outbox)`).Scan(&empty)
			return empty, err
		})
	})
	if err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// ingest times the acknowledgements alone. The processor runs only afterwards, for the check.
func (s *site) ingest(ctx context.Context, l *load.Load) (run, error) {
	if _, err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	if err := s.stopAll(); err != nil {
		return run{}, err
	}
	ingest, err := s.start(ctx, "ingest", "", nil)
	if err != nil {
		return run{}, err
	}
	g := generator{ingest.URL, requestsOf(l), connections}
	r, err := s.time(ctx, len(l.Events), func() error { return g.flood(ctx, len(l.Events)) })
	if err != nil {
		return r, err
	}
	processor, err := s.start(ctx, "processor", "", nil)
	if err != nil {
		return r, err
	}
	if err := awaitIdle(ctx, processor); err != nil {
		return r, err
	}
	return r, s.check(ctx, l)
}

// noOp times a server that only reads each body, on so many connections.
func (s *site) noOp(ctx context.Context, l *load.Load, connections int) (run, error) {
	server, err := s.start(ctx, "baseline", "", config.Env{config.DatabaseURL: ""})
	if err != nil {
		return run{}, err
	}
	g, count := generator{server.URL, requestsOf(l), connections}, 2*len(l.Events)
	return s.time(ctx, count, func() error { return g.flood(ctx, count) })
}

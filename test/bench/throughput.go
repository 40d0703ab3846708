package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// drain times a new processor, from its start, on a backlog that waits for it.
func (s *site) drain(ctx context.Context, l *load.Load) (run, error) {
	if err := s.prepare(ctx, l); err != nil {
		return run{}, err
	}
	if err := s.StopServices(); err != nil {
		return run{}, err
	}
	if err := s.fillBacklog(ctx, l); err != nil {
		return run{}, err
	}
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

// openShop starts ingest and some processors, and returns a shop's requests to them.
func (s *site) openShop(ctx context.Context, l *load.Load, processors int) ([]request, error) {
	var adminURLs []string
	for range processors {
		processor, err := s.Start(ctx, "processor")
		if err != nil {
			return nil, err
		}
		adminURLs = append(adminURLs, processor.AdminURL())
	}
	ingest, err := s.Start(ctx, "ingest")
	if err != nil {
		return nil, err
	}
	return shopTraffic(l, registrations(l, s.API.Token, adminURLs...), webhooks(l, ingest.IngestURL())), s.AwaitWorkersOf(ctx, processors)
}

// endToEnd times a shop's traffic from the first registration to the broker's ack of the last status event.
func (s *site) endToEnd(ctx context.Context, l *load.Load, processors int) (run, error) {
	requests, err := s.openShop(ctx, l, processors)
	if err != nil {
		return run{}, err
	}
	g := generator{requests, clients}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(g.requests)); err != nil {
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
	g := generator{shopTraffic(l, registrations(l, "", handler.IngestURL()), webhooks(l, handler.IngestURL())), clients}
	r, err := s.time(ctx, len(l.Events), func() error {
		if err := g.flood(ctx, len(g.requests)); err != nil {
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
	g := generator{webhooks(l, ingest.IngestURL()), clients}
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

// noOp times a server that only reads each body, from so many clients.
func (s *site) noOp(ctx context.Context, l *load.Load, clients int) (run, error) {
	delete(s.Env, config.DatabaseURL)
	server, err := s.Start(ctx, "baseline")
	if err != nil {
		return run{}, err
	}
	g, count := generator{webhooks(l, server.IngestURL()), clients}, 2*len(l.Events)
	return s.time(ctx, count, func() error { return g.flood(ctx, count) })
}

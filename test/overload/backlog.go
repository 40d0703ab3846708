package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/provider"
)

// backlog starts a processor on a topic full of events, each of which pays a new order.
func backlog(ctx context.Context, s *stage) error { return s.workOff(ctx, s.Backlog, usualBytes) }

// largeBacklog is backlog with the largest bodies.
func largeBacklog(ctx context.Context, s *stage) error {
	return s.workOff(ctx, s.LargeBacklog, largestBytes)
}

func (s *stage) workOff(ctx context.Context, count, size int) error {
	if err := s.produce(ctx, count, size, func(int) provider.Step { return payment() }); err != nil {
		return err
	}
	started := time.Now()
	if err := s.startProcessor(ctx); err != nil {
		return err
	}
	if err := s.Drain(ctx); err != nil {
		return err
	}
	took := time.Since(started)
	var paid int
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM orders WHERE status = 'paid'`).Scan(&paid); err != nil {
		return err
	}
	report("%d events of %d KiB: %d orders paid and announced in %s", count, size>>10, paid, took.Round(time.Second))
	return poll.Require(paid == count, "%d orders are not paid", count-paid)
}

// produce writes events to the raw topic as ingest would, only faster.
func (s *stage) produce(ctx context.Context, count, size int, step func(i int) provider.Step) error {
	keys, err := record.KeyringFromEnv(s.Env)
	if err != nil {
		return err
	}
	cluster, err := kafka.Connect(s.config, s.Env, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer cluster.Close()
	if _, err := cluster.EnsureTopics(ctx, []string{cluster.Raw}); err != nil {
		return err
	}
	producer, err := cluster.NewProducer(time.Minute)
	if err != nil {
		return err
	}
	defer producer.Close()

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		message, err := s.signed(step(i), size)
		if err != nil {
			return err
		}
		producer.Produce(ctx, keys.Seal(cluster.Raw, s.stripe.Key(message.Body), record.Record{
			Kind: record.Webhook, Endpoint: endpointName, Source: endpointName, ReceivedAt: time.Now(), Header: message.Header, Body: message.Body,
		}), func(_ *kgo.Record, err error) {
			if err != nil {
				fail(err)
			}
		})
	}
	return errors.Join(producer.Flush(ctx), context.Cause(ctx))
}

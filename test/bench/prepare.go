package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/signature"
	"github.com/tillwire/tillwire/test/bench/load"
)

const (
	bulkSize    = 1000
	bulkCallers = 4
)

var price = admin.Registration{Amount: load.Amount, Currency: load.Currency}

// prepare starts a processor, and returns once it has registered a load's orders and has nothing left to do.
func (s *site) prepare(ctx context.Context, l *load.Load) error {
	if _, err := s.Start(ctx, "processor"); err != nil {
		return err
	}
	return s.registerInBulk(ctx, l)
}

func (s *site) registerInBulk(ctx context.Context, l *load.Load) error {
	var callers errgroup.Group
	callers.SetLimit(bulkCallers)
	for first := 0; first < l.Orders; first += bulkSize {
		callers.Go(func() error {
			var orders []admin.OrderRegistration
			for order := first; order < min(first+bulkSize, l.Orders); order++ {
				orders = append(orders, admin.OrderRegistration{ID: l.OrderID(order), Registration: price})
			}
			_, err := s.API.RegisterOrders(ctx, orders)
			return err
		})
	}
	if err := callers.Wait(); err != nil {
		return fmt.Errorf("register: %w", err)
	}
	return s.Drain(ctx)
}

func sign(body []byte) http.Header {
	header, _ := signature.Sign(signature.Stripe{}, secret, signature.Message{Time: time.Now(), Body: body}) // any secret suits Stripe's scheme
	return header
}

// fillBacklog writes a load to the raw topic as ingest would, with ingest's own producer and seal.
func (s *site) fillBacklog(ctx context.Context, l *load.Load) error {
	cfg, err := s.ParsedConfig()
	if err != nil {
		return err
	}
	keys, err := record.KeyringFromEnv(s.Env)
	if err != nil {
		return err
	}
	cluster, err := kafka.Connect(cfg, s.Env, slog.Default())
	if err != nil {
		return err
	}
	defer cluster.Close()
	producer, err := cluster.NewWebhookProducer(time.Minute)
	if err != nil {
		return err
	}
	defer producer.Close()

	// No more at once than ingest has under way, or the log would hold larger batches than it really does.
	for events := range slices.Chunk(l.Events, clients) {
		var records []*kgo.Record
		for _, e := range events {
			body := l.Body(e)
			records = append(records, keys.Seal(cluster.Raw, l.OrderID(e.Order), record.Record{
				Kind: record.Webhook, Endpoint: "stripe", Source: "stripe", ReceivedAt: time.Now(), Header: sign(body), Body: body,
			}))
		}
		if err := producer.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return fmt.Errorf("fill the backlog: %w", err)
		}
	}
	return nil
}

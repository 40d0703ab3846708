package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"
)

// relay publishes the outbox in large batches, so that it costs the baseline as little as it can.
func relay(ctx context.Context, config *pgx.ConnConfig, broker, topic string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	producer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic))
	if err != nil {
		return err
	}
	for err == nil {
		time.Sleep(100 * time.Millisecond)
		err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			rows, _ := tx.Query(ctx, `WITH taken AS (DELETE FROM outbox RETURNING *) SELECT key, body FROM taken ORDER BY id`)
			records, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*kgo.Record, error) {
				var record kgo.Record
				return &record, row.Scan(&record.Key, &record.Value)
			})
			if err != nil {
				return err
			}
			return producer.ProduceSync(ctx, records...).FirstErr()
		})
	}
	return err
}

// Command shipper is a consumer of orders.status that ships each paid order once, however often its events
// are delivered and wherever the process dies. To ship is to add a row to the table shipments.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

func main() {
	brokers := flag.String("brokers", "127.0.0.1:19092", "Kafka's addresses, comma-separated")
	topic := flag.String("topic", "orders.status", "the topic of order-status events")
	group := flag.String("group", "shipper", "the consumer group")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := run(ctx, os.Getenv("SHIPPER_DATABASE_URL"),
		kgo.SeedBrokers(strings.Split(*brokers, ",")...), kgo.ConsumeTopics(*topic), kgo.ConsumerGroup(*group))
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "shipper:", err)
		os.Exit(1)
	}
}

// run consumes until something fails. It never skips an event: started again, it meets the same one.
func run(ctx context.Context, databaseURL string, source ...kgo.Opt) error {
	if databaseURL == "" {
		return errors.New("set SHIPPER_DATABASE_URL to the database that is to hold the shipments")
	}
	db, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return fmt.Errorf("connect to the database: %w", err)
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, tables); err != nil {
		return fmt.Errorf("create the tables: %w", err)
	}

	client, err := kgo.NewClient(append(source, kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll())...)
	if err != nil {
		return fmt.Errorf("connect to Kafka: %w", err)
	}
	defer client.CloseAllowingRebalance()

	const maxPollRecords = 100 // a poll holds rebalances off until it is handled
	for {
		fetches := client.PollRecords(ctx, maxPollRecords)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read events: %w", err)
		}
		for record := range fetches.RecordsAll() {
			if err := handle(ctx, db, record.Value); err != nil {
				return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
			}
		}
		// Dying before this line delivers the events again, and the memory absorbs them. Committing
		// first could lose a shipment.
		if err := client.CommitUncommittedOffsets(ctx); err != nil {
			return fmt.Errorf("commit offsets: %w", err)
		}
		client.AllowRebalance()
	}
}

// handle commits an event's effects and the memory of it together, or neither.
func handle(ctx context.Context, db *pgx.Conn, value []byte) error {
	event, err := orderstatus.Parse(value)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		w := warehouse{tx}
		return orderstatus.Consumer{Memory: w, OnState: w.noteStatus, OnEffect: w.ship}.Handle(ctx, event)
	})
}

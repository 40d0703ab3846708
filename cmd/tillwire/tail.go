package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

type tailCommand struct {
	FromStart bool   `help:"Begin with the oldest event that the topic holds."`
	Order     string `help:"Only this order's events."`
	Count     int    `placeholder:"N" help:"Exit after N events."`
}

func (c *tailCommand) Run(ctx context.Context, s *session) error {
	cfg, err := s.config()
	if err != nil {
		return err
	}
	cluster, err := s.connectKafka(ctx, cfg)
	if err != nil {
		return err
	}
	defer cluster.Close()
	from := kgo.NewOffset().AfterMilli(time.Now().UnixMilli())
	if c.FromStart {
		from = kgo.NewOffset().AtStart()
	}

	printed := 0
	return followStatuses(ctx, cluster, from, func(e orderstatus.Event) (bool, error) {
		if c.Order != "" && e.Data.OrderID != c.Order {
			return true, nil
		}
		printed++
		return printed != c.Count, show(s, e, printStatusEvent)
	})
}

// followStatuses passes order-status events to take, until it wants no more or ctx ends. It joins no group.
func followStatuses(ctx context.Context, cluster *kafka.Cluster, from kgo.Offset, take func(orderstatus.Event) (more bool, err error)) error {
	client, err := cluster.NewConsumer(kgo.ConsumeTopics(cluster.Status), kgo.ConsumeResetOffset(from))
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if ctx.Err() != nil {
			return nil // Ctrl-C is how this usually ends
		}
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("read %s: %w", cluster.Status, err)
		}
		for record := range fetches.RecordsAll() {
			e, err := orderstatus.Parse(record.Value)
			if err != nil {
				return fmt.Errorf("partition %d, offset %d: %w", record.Partition, record.Offset, err)
			}
			if more, err := take(e); !more || err != nil {
				return err
			}
		}
	}
}

func printStatusEvent(out io.Writer, e orderstatus.Event) {
	data := e.Data
	fmt.Fprintln(out, printable(fmt.Sprintf("%s  %-24s  %s: %s → %s, %s captured, %s refunded",
		when(e.Time), e.Type, data.OrderID, data.PreviousStatus, data.Status,
		money.Format(data.Captured, data.Currency), money.Format(data.Refunded, data.Currency))))
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/kafka"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/tool/dev"
	"github.com/tillwire/tillwire/internal/tool/send"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

const demoTimeout = time.Minute

type demoCommand struct{}

// A demo prints only what the running system answers. It fails if a scenario does not end as expected.
type demo struct {
	out     io.Writer
	stack   *dev.Stack
	api     *admin.Client
	applied chan event.Entry // each webhook's outcome, from the consumer
}

func (*demoCommand) Run(ctx context.Context, s *session) (err error) {
	dir, err := os.MkdirTemp("", "tillwire-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.Chmod(dir, 0o755); err != nil { // under root, PostgreSQL runs as another user
		return err
	}

	fmt.Fprintln(s.stdout, "Starting PostgreSQL, a Kafka-protocol broker, ingest and the processor.")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	const anyPort = "127.0.0.1:0"
	d := &demo{out: s.stdout, applied: make(chan event.Entry, 100)}
	d.stack, err = dev.Start(ctx, dev.Options{
		Dir:       dir,
		KafkaAddr: anyPort,
		Env:       config.Env{config.IngestAddr: anyPort, config.AdminAddr: anyPort, config.MetricsAddr: anyPort},
		Notices:   s.stderr,
		Quiet:     true,
		Observer: func(_ []decode.Reading, result engine.Result) {
			for _, entry := range result.Entries {
				if !entry.Local {
					d.applied <- entry
				}
			}
		},
	})
	if err != nil {
		return err
	}
	err = d.run(ctx)
	stop()
	return errors.Join(err, d.stack.Wait())
}

func (d *demo) run(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, demoTimeout)
	defer cancel()
	if d.api, err = adminClient(d.stack.Env); err != nil {
		return err
	}
	changes := 0
	for _, scenario := range demoScenarios {
		o, err := d.play(ctx, scenario)
		if err != nil {
			return fmt.Errorf("order %s: %w", scenario.order, err)
		}
		changes += len(o.History)
	}
	if err := d.ship(ctx, changes); err != nil {
		return err
	}
	fmt.Fprintln(d.out, "Next: `tillwire dev` keeps all this running for you to send your own.")
	return nil
}

func (d *demo) play(ctx context.Context, scenario demoScenario) (o admin.Order, err error) {
	fmt.Fprintf(d.out, "\n%s, %s through %s: %s\n", scenario.order, money.Format(scenario.total, scenario.currency), scenario.endpoint, scenario.title)
	if _, err := d.api.RegisterOrder(ctx, scenario.order, admin.Registration{Amount: scenario.total, Currency: scenario.currency}); err != nil {
		return o, err
	}
	from, err := send.New(d.stack.Endpoints[scenario.endpoint], d.stack.Env, d.stack.Env.URL(config.IngestAddr, ""), http.DefaultClient)
	if err != nil {
		return o, err
	}
	began := time.Now().Add(-time.Minute)
	for _, delivery := range scenario.deliveries {
		step := provider.Step{
			EventID: fmt.Sprintf("evt_%s_%d", scenario.order, delivery.nth), Type: delivery.step, Order: scenario.order,
			Payment: "pay_" + scenario.order, Item: "item_1", Amount: delivery.amount, Currency: scenario.currency,
			Adjustments: scenario.adjustments, At: began.Add(time.Duration(delivery.nth) * time.Second),
		}
		if err := d.deliver(ctx, from, step, delivery.forged); err != nil {
			return o, err
		}
	}

	if o, err = d.api.Order(ctx, scenario.order); err != nil {
		return o, err
	}
	outcome := string(o.Status)
	for _, review := range o.Reviews {
		outcome += ", under review as " + review.Reason
	}
	fmt.Fprintf(d.out, "  ⇒ %s (%s captured, %s refunded)\n",
		outcome, money.Format(o.Captured, o.Currency), money.Format(o.Refunded, o.Currency))
	if outcome != scenario.expected {
		return o, fmt.Errorf("it should have ended %s", scenario.expected)
	}
	return o, nil
}

func (d *demo) deliver(ctx context.Context, from *send.Sender, step provider.Step, forged bool) error {
	if forged {
		from = from.Forger()
	}
	answer, err := from.Send(ctx, step)
	if err != nil {
		return err
	}
	if len(answer.Calls) > 0 { // the answers came from committed state, so there is nothing to wait for
		for _, call := range answer.Calls {
			fmt.Fprintf(d.out, "  %-30s %s\n", call.Call, call.Answer)
		}
		return nil
	}
	outcome := "rejected"
	if answer.Accepted {
		select {
		case entry := <-d.applied:
			outcome = string(entry.Outcome)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	fmt.Fprintf(d.out, "  %-18s %10s  %-16s %s\n", step.Type, money.Format(step.Amount, step.Currency), answer.Text, outcome)
	return nil
}

// ship reads the order-status topic as a shop's warehouse would.
func (d *demo) ship(ctx context.Context, events int) error {
	cluster, err := kafka.Connect(d.stack.Config, d.stack.Env, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer cluster.Close()
	var shipped []string
	warehouse := orderstatus.Consumer{Memory: &orderstatus.InMemory{}, OnEffect: func(_ context.Context, e orderstatus.Event) error {
		if e.Data.Ship {
			shipped = append(shipped, e.Data.OrderID)
		}
		return nil
	}}
	read := 0
	err = followStatuses(ctx, cluster, kgo.NewOffset().AtStart(), func(e orderstatus.Event) (bool, error) {
		read++
		return read < events, warehouse.Handle(ctx, e)
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	slices.Sort(shipped)
	fmt.Fprintf(d.out, "\nA warehouse read %d events from %s and shipped: %s.\n", read, cluster.Status, strings.Join(shipped, ", "))
	return nil
}

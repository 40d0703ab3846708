package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tillwire/tillwire/internal/admin/console"
	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/decode"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/tool/dev"
)

type devCommand struct {
	KafkaAddr string `default:"127.0.0.1:19092" placeholder:"ADDR" help:"Where the embedded broker listens. Default: ${default}."`
}

func (c *devCommand) Run(ctx context.Context, s *session) error {
	stack, err := dev.Start(ctx, dev.Options{
		Dir:       s.dataDir(),
		Config:    cmp.Or(s.Config, s.processEnv.Get(config.File)),
		KafkaAddr: c.KafkaAddr,
		Env:       s.processEnv,
		Notices:   s.stderr,
		Observer:  func(readings []decode.Reading, result engine.Result) { printEvents(s.stdout, readings, result) },
	})
	if err != nil {
		return err
	}
	c.welcome(s, stack)
	return stack.Wait()
}

func (*devCommand) welcome(s *session, stack *dev.Stack) {
	ingest := stack.Env.URL(config.IngestAddr, "")
	var rows [][]string
	for _, name := range stack.Endpoints.Names() {
		address := ingest + "/webhooks/" + name
		if e := stack.Endpoints[name]; e.HasSecretPath() {
			address += "/$" + e.Secrets[0].Env
		}
		rows = append(rows, []string{"  Webhooks", address})
	}
	fmt.Fprintf(s.stdout, "Tillwire is running in %s mode. Ctrl-C stops it.\n\n", stack.Config.Mode)
	printTable(s.stdout, append(rows,
		[]string{"  Console", stack.Env.URL(config.AdminAddr, "") + console.Path},
		[]string{"  Admin API", stack.Env.URL(config.AdminAddr, "")},
		[]string{"  Metrics", stack.Env.URL(config.MetricsAddr, "") + "/metrics"},
		[]string{"  Kafka", stack.Env.Get(config.KafkaBrokers)},
		[]string{"  Config", stack.Env.Get(config.File)},
		[]string{"  Keys, database", dev.EnvFile(s.dataDir())},
	)...)
	if stack.Added[config.AdminToken] == "" {
		fmt.Fprintf(s.stdout, "\nSign in to the console with your %s.\n", config.AdminToken)
	} else { // not the token itself: this output may be kept as a log
		fmt.Fprintf(s.stdout, "\nSign in to the console with the token that this prints:\n  grep %s %q | cut -d'\"' -f2\n",
			config.AdminToken, dev.EnvFile(s.dataDir()))
	}

	tool := "tillwire"
	if s.Data != "" {
		tool += " --data " + printable(s.Data)
	}
	if !stack.Config.Live() {
		fmt.Fprintf(s.stdout, "\nIn another terminal, try:\n  %[1]s orders register A-1001 5000 USD\n"+
			"  %[1]s send payment.succeeded A-1001 --times 2\n  %[1]s orders show A-1001\n", tool)
	}
	if stack.Added["STRIPE_WEBHOOK_SECRET"] != "" {
		fmt.Fprintf(s.stdout, "\nFor Stripe's own events, start again with STRIPE_WEBHOOK_SECRET=$(stripe listen --print-secret), and run:\n"+
			"  stripe listen --forward-to %s/webhooks/stripe\n", ingest)
	}
	fmt.Fprintln(s.stdout)
}

// printEvents prints a line for each event of a batch. Quarantined records and rejected requests are in the log already.
func printEvents(out io.Writer, readings []decode.Reading, result engine.Result) {
	line := func(endpoint, eventType, id, outcome string) {
		fmt.Fprintln(out, printable(fmt.Sprintf("%s  %s  %.80s  %.80s  %s", time.Now().Format(time.TimeOnly), endpoint, eventType, id, outcome)))
	}
	for _, reading := range readings {
		for _, e := range reading.Ignored {
			line(reading.Record.Endpoint, e.Type, e.ID, "ignored: "+provider.Explanations[e.Ignored])
		}
	}
	for _, entry := range result.Entries {
		if !entry.Local || entry.Outcome != event.Duplicate {
			line(cmp.Or(entry.Endpoint, entry.Source), entry.Type, entry.ID, describeOutcome(entry, result.OrderOf(entry)))
		}
	}
}

func describeOutcome(entry event.Entry, o *order.Order) string {
	switch {
	case entry.Outcome == event.Duplicate:
		return "duplicate: its id was seen before"
	case entry.Outcome == event.Stale:
		return "stale: it adds nothing new"
	case o == nil:
		return "held: no event has named an order for payment " + entry.Subject()
	case !o.Exists():
		return "held: order " + o.ID + " is not registered"
	}
	text := fmt.Sprintf("applied: order %s is %s", o.ID, o.Status)
	for _, review := range o.Reviews {
		text += ", under review as " + string(review.Reason)
	}
	return text
}

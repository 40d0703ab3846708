// Command overload pushes Tillwire's real binaries past their limits, on Apache Kafka and PostgreSQL of its
// own, on loopback. It fails if a service passes its cap on memory, or answers wrongly or late.
// docs/reference/limits.md has the method and the figures.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/internal/app"
	"github.com/tillwire/tillwire/internal/local/kafka"
	"github.com/tillwire/tillwire/test/harness"
)

type flags struct {
	Scenario     []string      `enum:"connections,flood,shapes,order,large-backlog,outage,backlog" default:"connections,flood,shapes,order,large-backlog,outage,backlog" help:"What to run, of: ${enum}."`
	Duration     time.Duration `default:"10s" help:"How long each flood and each outage lasts."`
	Connections  int           `default:"5000" help:"Slow or idle connections of each kind."`
	Senders      int           `default:"2000" help:"Senders at once during an outage. A flood has a thirtieth as many of each size."`
	Shapes       int           `help:"Hostile bodies of each size for each adapter, signed and again forged. All of them by default."`
	OrderEvents  int           `default:"10000" help:"Events on one order."`
	Backlog      int           `default:"1000000" help:"Events in the backlog."`
	LargeBacklog int           `default:"2000" help:"Events of 1 MiB in the large backlog."`
	IngestCap    uint64        `default:"512" placeholder:"MIB" help:"The most resident memory that ingest may reach."`
	ProcessorCap uint64        `default:"512" placeholder:"MIB" help:"The same for the processor."`
	Timeout      time.Duration `default:"20m" help:"The longest that a scenario may take."`
}

var scenarios = map[string]func(context.Context, *stage) error{
	"connections":   connections,
	"flood":         flood,
	"shapes":        shapes,
	"order":         crowdedOrders,
	"large-backlog": largeBacklog,
	"outage":        outage,
	"backlog":       backlog,
}

func main() {
	var f flags
	kong.Parse(&f, kong.Name("overload"), kong.Description("Push Tillwire past its limits, and watch its memory."))
	if err := run(app.SignalContext(), f); err != nil {
		fmt.Fprintln(os.Stderr, "overload:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f flags) error {
	dir, err := os.MkdirTemp("", "tillwire-overload-")
	if err != nil {
		return err
	}
	if err := runIn(ctx, dir, f); err != nil {
		return fmt.Errorf("%w\nthe logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func runIn(ctx context.Context, dir string, f flags) error {
	servers := &harness.Servers{}
	defer servers.Stop()
	var starts errgroup.Group
	starts.Go(func() error { return harness.Build(ctx, dir, "./cmd/ingest", "./cmd/processor") })
	starts.Go(func() error { return servers.StartKafka(ctx, kafka.Options{Dir: filepath.Join(dir, "kafka")}) })
	starts.Go(func() error { return servers.StartPostgres(ctx, filepath.Join(dir, "postgres")) })
	if err := starts.Wait(); err != nil {
		return err
	}

	var failed []string
	for _, name := range f.Scenario {
		fmt.Println(name)
		if err := play(ctx, servers, dir, name, f); err != nil {
			fmt.Println("  FAILED:", err)
			failed = append(failed, name)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %v", failed)
	}
	return nil
}

func report(format string, values ...any) { fmt.Printf("  "+format+"\n", values...) }

// pause lets a load or a fault last.
func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

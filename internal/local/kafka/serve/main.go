// Command serve runs a throwaway Apache Kafka until it is interrupted, and prints the variable that names it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/local/kafka"
)

func main() {
	nodes := flag.Int("nodes", 1, "how many brokers to run")
	flag.Parse()
	if err := run(*nodes); err != nil {
		fmt.Fprintln(os.Stderr, "serve:", err)
		os.Exit(1)
	}
}

func run(nodes int) error {
	if nodes < 1 {
		return fmt.Errorf("-nodes is %d, but must be 1 or more", nodes)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "tillwire-kafka-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // at worst a temporary directory stays
	cluster, err := kafka.Start(ctx, kafka.Options{Dir: dir, Nodes: nodes})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("export %s=%s\n", config.KafkaBrokers, cluster.Brokers())
	<-ctx.Done()
	return nil
}

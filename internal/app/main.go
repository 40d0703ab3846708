package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/tillwire/tillwire/internal/config"
)

// Main runs a service's binary: it parses flags, logs JSON, and drains on SIGTERM or SIGINT. It returns the exit
// status.
func Main(name, description string, role Role) int {
	var flags struct {
		Config string `required:"" env:"TILLWIRE_CONFIG" placeholder:"FILE" help:"The config file."`
		Flags
	}
	parser := Program{
		Name:        name,
		Description: description + " Addresses and secrets come from the environment; `tillwire check` reports mistakes in them.",
		Examples:    []string{name + " --config /etc/tillwire/tillwire.yaml"},
	}.Parser(&flags)
	_, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	if err := run(name, flags.Config, role); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return 1
	}
	return 0
}

func run(name, configPath string, role Role) (err error) {
	var options Options
	ctx := SignalContext()
	if options.Config, err = config.Load(configPath); err != nil {
		return err
	}
	options.Env = config.ProcessEnv()
	options.Log = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: options.Config.Level()})).With("service", name)
	service, err := New(ctx, options, role)
	if err != nil {
		return err
	}
	if err := service.Run(ctx); err != nil {
		return err
	}
	options.Log.Info("stopped")
	return nil
}

// SignalContext ends at the first SIGTERM or SIGINT. A second one ends the process.
func SignalContext() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop)
	return ctx
}

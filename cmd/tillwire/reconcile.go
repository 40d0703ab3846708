package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/admin/api"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/pkg/admin"
)

type reconcileCommand struct {
	Order  string   `xor:"scope" required:"" placeholder:"ID" help:"Reconcile this order, through the admin API."`
	Since  timeFlag `xor:"scope" required:"" placeholder:"TIME" help:"Find all that was missed since an RFC 3339 time, a date, or an age such as 36h. Needs the config, both servers and the APIs' keys."`
	DryRun bool     `help:"Query the providers, and only print what would change."`
}

func (c *reconcileCommand) Run(ctx context.Context, s *session) error {
	if c.Order != "" {
		return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Reconciliation, error) {
			return api.ReconcileOrder(ctx, c.Order, c.DryRun)
		}, printReconciliation)
	}

	// This can take hours, which is too long for a request, so it runs here.
	if !c.Since.Before(time.Now()) {
		return errors.New("--since takes a time in the past")
	}
	cfg, endpoints, err := s.endpoints()
	if err != nil {
		return err
	}
	cluster, err := s.connectKafka(ctx, cfg)
	if err != nil {
		return err
	}
	defer cluster.Close()
	db, closeStore, err := s.openStore(ctx, cluster)
	if err != nil {
		return err
	}
	defer closeStore()
	reconciler, err := reconcile.New(reconcile.Options{
		Settings: cfg.Reconcile, Endpoints: endpoints, Env: s.env(), Store: db, Engine: engine.New(db, cfg.Policy()),
		Log: slog.New(slog.NewTextHandler(s.stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	result, err := reconciler.Since(ctx, c.Since.Time, c.DryRun)
	if err != nil {
		err = fmt.Errorf("%w\nThe run is incomplete, and is safe to repeat", err)
		if result.Events == 0 {
			return err
		}
	}
	return errors.Join(show(s, api.Reconciliation(result, c.DryRun), printReconciliation), err)
}

var correctionLayout = layout[admin.Correction]{
	[]string{"ORDER", "FROM", "TO", "CAPTURED", "REFUNDED", "REVIEWS OPENED", "REVIEWS CLOSED"},
	func(c admin.Correction) []string {
		opened, closed := strings.Join(c.Opened, ", "), strings.Join(c.Closed, ", ")
		if c.To == "" {
			return []string{c.OrderID, "", "unregistered", "", "", opened, closed}
		}
		return []string{
			c.OrderID, string(c.From), string(c.To),
			money.Format(c.Captured, c.Currency), money.Format(c.Refunded, c.Currency), opened, closed,
		}
	},
}

func printReconciliation(out io.Writer, result admin.Reconciliation) {
	if len(result.Asked) == 0 {
		fmt.Fprint(out, "No provider was queried: that needs an endpoint with `api`.")
	} else {
		fmt.Fprintf(out, "Queried: %s.", printable(strings.Join(result.Asked, ", ")))
	}
	fmt.Fprintf(out, " New events: %d. Orders changed: %d.\n", result.Events, len(result.Orders))
	correctionLayout.printSection(out, result.Orders)
	if result.DryRun {
		fmt.Fprintln(out, "\nThis was a dry run, and nothing was written.")
	}
}

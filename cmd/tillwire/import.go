package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/tool/importer"
)

const progressInterval = 2 * time.Second

type importCommand struct {
	File         string      `arg:"" help:"A CSV file with a row for each payment: order_id,amount,currency,source,payment_id,captured,refunded,paid_at."`
	DryRun       bool        `help:"Check the file, and write nothing."`
	AsOf         instantFlag `placeholder:"TIME" help:"When the file's totals were true: the time of the export, in RFC 3339. Default: each payment's first import."`
	OtherSources []string    `placeholder:"NAME" help:"Sources to take although no endpoint has them, such as a provider that you have left."`
}

type importSummary struct {
	importer.Contents
	importer.Outcomes
	DryRun bool `json:"dry_run"`
}

func (c *importCommand) Run(ctx context.Context, s *session) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	text, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer text.Close()
	file, err := importer.Read(ctx, text)
	if err != nil {
		return fmt.Errorf("nothing was imported from %s:\n%w", c.File, err)
	}
	defer file.Close()

	sender := importer.Sender{API: api, AsOf: c.AsOf.Time, OtherSources: c.OtherSources, Log: slog.New(slog.NewTextHandler(s.stderr, nil))}
	sender.Progress = progress(s.stderr, "Checked", file.Orders)
	outcomes, err := sender.Check(ctx, file)
	if err != nil {
		return fmt.Errorf("nothing was imported from %s:\n%w", c.File, err)
	}
	if !c.DryRun && outcomes.Unchanged < file.Orders {
		sender.Progress = progress(s.stderr, "Imported", file.Orders)
		if outcomes, err = sender.Write(ctx, file); err != nil {
			return fmt.Errorf("only a part of %s was imported; it is safe to run the command again:\n%w", c.File, err)
		}
	}
	return show(s, importSummary{file.Contents, outcomes, c.DryRun}, printImport)
}

// progress prints a line now and then, and at the end.
func progress(out io.Writer, verb string, total int) func(done int, paused bool) {
	last := time.Now()
	return func(done int, paused bool) {
		if done < total && time.Since(last) < progressInterval {
			return
		}
		last = time.Now()
		var why string
		if paused {
			why = "; waiting for the outbox and the backlog to shrink"
		}
		fmt.Fprintf(out, "%s %d of %d orders%s\n", verb, done, total, why)
	}
}

func printImport(out io.Writer, s importSummary) {
	if s.DryRun {
		fmt.Fprintln(out, "Dry run: nothing was written.")
	}
	fmt.Fprintf(out, "%d orders with %d payments: %d created, %d updated, %d unchanged.\n", s.Orders, s.Payments, s.Created, s.Updated, s.Unchanged)
	fmt.Fprintf(out, "%d are paid, and never ship. %d are partly paid and %d unpaid; those ship if they are paid later, unless they are marked as shipped.\n", s.Paid, s.PartlyPaid, s.Unpaid)
	printIgnoredColumns(out, s.IgnoredColumns)
	layout[importer.Sums]{[]string{"CURRENCY", "ORDERS", "AMOUNT", "CAPTURED", "REFUNDED"}, func(sums importer.Sums) []string {
		format := func(units int64) string { return money.Format(units, sums.Currency) }
		return []string{sums.Currency, number(int64(sums.Orders)), format(sums.Amount), format(sums.Captured), format(sums.Refunded)}
	}}.printSection(out, s.Currencies)
}

func printIgnoredColumns(out io.Writer, columns []string) {
	if len(columns) > 0 {
		fmt.Fprintf(out, "Ignored columns: %s.\n", printable(strings.Join(columns, ", ")))
	}
}

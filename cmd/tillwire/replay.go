package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/processor/replay"
	"github.com/tillwire/tillwire/internal/store"
)

type replayCommand struct {
	Since       timeFlag `placeholder:"TIME" help:"Only what was received from this time: RFC 3339, a date in UTC, or an age such as 36h."`
	Until       timeFlag `placeholder:"TIME" help:"Only what was received before this time."`
	Endpoint    string   `help:"Only this endpoint's."`
	Order       []string `sep:"none" placeholder:"ID" help:"Only this order's. May be repeated."`
	Quarantined bool     `help:"Only the quarantined records."`
	Reprocess   bool     `xor:"mode" help:"Also replace the facts of events that were misread earlier."`
	Republish   bool     `xor:"mode" help:"Apply nothing, and publish the current status of the chosen orders again."`
	DryRun      bool     `help:"Write nothing, and print what would change."`
}

func (c *replayCommand) Run(ctx context.Context, s *session) error {
	if !c.Until.IsZero() && !c.Since.Before(c.Until.Time) {
		return errors.New("--since is not before --until")
	}
	for _, id := range c.Order {
		if err := payment.CheckOrderID(id); err != nil {
			return fmt.Errorf("--order %w", err)
		}
	}
	topic, err := s.openTopic(ctx)
	if err != nil {
		return err
	}
	defer topic.cluster.Close()
	if endpoints := topic.decoder.Endpoints; c.Endpoint != "" && endpoints[c.Endpoint] == nil {
		return fmt.Errorf("the config has no endpoint %q; it has %s", c.Endpoint, strings.Join(endpoints.Names(), ", "))
	}
	db, closeStore, err := s.openStore(ctx, topic.cluster)
	if err != nil {
		return err
	}
	defer closeStore()

	bar := progressbar.NewOptions64(-1, progressbar.OptionSetWriter(s.stderr), progressbar.OptionSetVisibility(isTerminal(s.stderr)),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	replayer := replay.Replayer{
		Cluster: topic.cluster, Store: db, Engine: engine.New(db, topic.config.Policy()), Decoder: topic.decoder,
		Progress: func(done, total int64) {
			if total > 0 {
				bar.ChangeMax64(total)
			}
			_ = bar.Set64(done) // a bar that cannot be drawn stops no replay
		},
	}
	selection := replay.Selection{
		Span: store.Span{Since: c.Since.Time, Until: c.Until.Time}, Endpoint: c.Endpoint, Orders: c.Order, Quarantined: c.Quarantined,
	}
	if c.Republish {
		count, err := replayer.Republish(ctx, selection, c.DryRun)
		_ = bar.Clear()
		return unfinished(err, show(s, republished{c.DryRun, count}, printRepublished))
	}
	report, err := replayer.Replay(ctx, selection, replay.Options{Reprocess: c.Reprocess, DryRun: c.DryRun})
	_ = bar.Clear()
	return unfinished(err, show(s, report, printReplay))
}

func unfinished(err, printErr error) error {
	if err != nil {
		return fmt.Errorf("the replay did not finish, and is safe to run again: %w", err)
	}
	return printErr
}

type republished struct {
	DryRun bool  `json:"dry_run"`
	Orders int64 `json:"republished"`
}

func printRepublished(out io.Writer, r republished) {
	if r.DryRun {
		fmt.Fprintf(out, "Orders that would be republished: %d. Nothing was written.\n", r.Orders)
	} else {
		fmt.Fprintf(out, "Orders handed to the outbox: %d.\n", r.Orders)
	}
}

var replayLayout = layout[*replay.Change]{
	[]string{"ORDER", "FROM", "TO", "REVIEWS"},
	func(c *replay.Change) []string {
		var reviews []string
		for _, review := range c.Opened {
			reviews = append(reviews, "opens "+string(review.Reason))
		}
		for _, review := range c.Closed {
			reviews = append(reviews, "closes "+string(review.Reason))
		}
		return []string{c.Order, describeSnapshot(c.From), describeSnapshot(c.To), strings.Join(reviews, ", ")}
	},
}

var skippedLayout = layout[replay.SkippedRecord]{
	[]string{"LEFT OUT: PARTITION", "OFFSET", "DETAIL"},
	func(r replay.SkippedRecord) []string {
		return []string{number(int64(r.Partition)), number(r.Offset), r.Detail}
	},
}

func describeSnapshot(p replay.Snapshot) string {
	text := cmp.Or(string(p.Status), "not registered")
	if p.Captured > 0 {
		text += ", " + money.Format(p.Captured, p.Currency) + " captured"
	}
	if p.Refunded > 0 {
		text += ", " + money.Format(p.Refunded, p.Currency) + " refunded"
	}
	return text
}

func printReplay(out io.Writer, report *replay.Report) {
	printTable(out,
		[]string{"Records selected", number(report.Records)},
		[]string{"Still unreadable", number(report.Unreadable)},
		[]string{"Out of quarantine", number(report.Cleared)},
		[]string{"Events withdrawn", number(report.Replaced)},
		[]string{"Events added", number(report.Entered)},
		[]string{"Orders changed", number(int64(len(report.Orders)))},
	)
	replayLayout.printSection(out, report.Orders)
	skippedLayout.printSection(out, report.Skipped)
	if report.NeedReprocess > 0 {
		fmt.Fprintf(out, "\nEvents left out, because they were applied under another id: %d. Run with --reprocess to replace them.\n", report.NeedReprocess)
	}
	if report.DryRun {
		fmt.Fprintln(out, "\nThis was a dry run. Nothing was written.")
	}
}

package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

const (
	oldOrdersPerDelivery = 9 // a million at the default size
	liveRate             = 100
	liveSeconds          = 240 // at most; the webhooks stop when the work does
)

// An imports is an import of paid orders against a bulk registration of as many, each while live webhooks go on.
type imports struct {
	comparison
	// The time from a live order's paying webhook to its status event, during each of the two.
	LiveStatus        percentiles `json:"live_status_event_ms"`
	LiveStatusAgainst percentiles `json:"live_status_event_ms_against"`
}

func (u *suite) importVsBulk(ctx context.Context) (err error) {
	old, result := &load.Load{Orders: oldOrdersPerDelivery * u.deliveries}, &u.report.Import
	result.comparison, err = u.compare(ctx, 1, false,
		side{name: "import", measure: func(s *site, _ int) (r run, err error) {
			path, err := writeOldOrders(s.Dir, old)
			if err != nil {
				return r, err
			}
			var tool toolRun
			r, result.LiveStatus, err = s.besideLiveOrders(ctx, old, "paid", func() (err error) {
				if tool, err = s.runTool(ctx, "import", path); err != nil {
					return err
				}
				return s.Drain(ctx)
			})
			if err != nil {
				return r, err
			}
			r.PeakRSSMiB["import"] = tool.peakMiB
			u.report.Month, err = s.closeMonth(ctx, old)
			return r, err
		}},
		side{name: "in bulk", measure: func(s *site, _ int) (r run, err error) {
			r, result.LiveStatusAgainst, err = s.besideLiveOrders(ctx, old, "pending", func() error { return s.registerInBulk(ctx, old) })
			return r, err
		}})
	return err
}

func writeOldOrders(dir string, old *load.Load) (string, error) {
	return writeRows(dir, "order_id,amount,currency,source,payment_id,captured,refunded,paid_at", old, func(text *bufio.Writer, order int) {
		fmt.Fprintf(text, "%s,%d,%s,stripe,pi_%s,%[2]d,0,%[5]s\n",
			old.OrderID(order), load.Amount, load.Currency, oldPaymentID(order), paidAt(old, order).Format(time.RFC3339))
	})
}

// oldPaymentID does not rise with the order, as a provider's ids do not.
func oldPaymentID(order int) string { return fmt.Sprintf("%024x", uint64(order)*0x9E3779B97F4A7C15) }

// paidAt spreads the old orders over May 2023.
func paidAt(old *load.Load, order int) time.Time {
	const seconds = 31 * 24 * 3600
	return time.Date(2023, 5, 1, 0, 0, order*seconds/old.Orders, 0, time.UTC)
}

func writeRows(dir, header string, old *load.Load, row func(text *bufio.Writer, order int)) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "*.csv")
	if err != nil {
		return "", err
	}
	defer file.Close()
	text := bufio.NewWriter(file)
	fmt.Fprintln(text, header)
	for order := range old.Orders {
		row(text, order)
	}
	return file.Name(), text.Flush()
}

// A toolRun is one run of the tillwire command.
type toolRun struct {
	output  []byte
	took    time.Duration
	peakMiB float64
}

func (s *site) runTool(ctx context.Context, arguments ...string) (r toolRun, _ error) {
	command, err := s.Tool(ctx, arguments...)
	if err != nil {
		return r, err
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, os.Stderr
	began := time.Now()
	if err := command.Start(); err != nil {
		return r, err
	}
	// The kernel's own figure for an ended child includes the memory of the process that started it.
	for usage, gone := harness.UsageOf(command.Process.Pid); gone == nil && usage.PeakRSSBytes > 0; usage, gone = harness.UsageOf(command.Process.Pid) {
		r.peakMiB = float64(usage.PeakRSSBytes) / (1 << 20)
		time.Sleep(s.Poll.Interval)
	}
	if err = command.Wait(); err != nil {
		err = fmt.Errorf("tillwire %s: %w", arguments[0], err)
	}
	r.output, r.took = output.Bytes(), time.Since(began)
	return r, err
}

// besideLiveOrders times work that must leave some old orders at a status, while other orders are paid at a steady rate.
func (s *site) besideLiveOrders(ctx context.Context, old *load.Load, status string, work func() error) (r run, _ percentiles, err error) {
	live := s.newLoad(liveRate*liveSeconds, false)
	if err := s.prepare(ctx, live); err != nil {
		return r, percentiles{}, err
	}
	ingest, err := s.Start(ctx, "ingest")
	if err != nil {
		return r, percentiles{}, err
	}
	g := generator{webhooks(live, ingest.IngestURL()), liveRate / 4}
	firstToPay, began := firstPaying(g.requests), time.Now().Add(time.Second)
	due := func(i int) time.Time { return began.Add(time.Duration(i) * time.Second / liveRate) }

	var toStatus []time.Duration
	var traffic errgroup.Group
	liveCtx, stop := context.WithCancel(ctx)
	end := sync.OnceFunc(func() {
		stop()
		_ = traffic.Wait() // both end with the cancellation; the count below shows an earlier failure
	})
	defer end()
	traffic.Go(func() error {
		_, err := g.pace(liveCtx, due)
		return err
	})
	traffic.Go(func() error {
		return s.awaitPaid(liveCtx, len(firstToPay), func(order string) { toStatus = append(toStatus, time.Since(due(firstToPay[order]))) })
	})
	time.Sleep(time.Until(began))
	if r, err = s.time(ctx, old.Orders, work); err != nil {
		return r, percentiles{}, err
	}
	const grace = 2 * time.Second
	var wanted, stored int
	for _, i := range firstToPay {
		if time.Since(due(i)) > grace {
			wanted++
		}
	}
	end()
	if len(toStatus) < max(wanted, 1) {
		return r, percentiles{}, fmt.Errorf("%d of %d live orders were paid", len(toStatus), wanted)
	}
	err = s.db.QueryRow(ctx, `SELECT count(*) FROM orders WHERE status = $1 AND starts_with(id, $2)`, status, old.Prefix()).Scan(&stored)
	if err == nil && stored != old.Orders {
		err = fmt.Errorf("%d of %d old orders are %s", stored, old.Orders, status)
	}
	return r, percentilesOf(toStatus), err
}

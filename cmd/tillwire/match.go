package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/tool/match"
)

// maxFetched keeps the report of another account from using up the provider's rate limit.
const maxFetched = 1000

type matchCommand struct {
	File         string   `arg:"" help:"The provider's report, as CSV."`
	Endpoint     string   `required:"" help:"The endpoint whose provider made the report."`
	Since        timeFlag `placeholder:"TIME" help:"The period's start: RFC 3339, or a date in the time zone. Default: the first row of a payment."`
	Until        timeFlag `placeholder:"TIME" help:"The period ends before this time. Default: after the last row of a payment."`
	TimeZone     zoneFlag `placeholder:"ZONE" help:"That of those dates, and of the file's times where it names none. Default: UTC."`
	FetchMissing bool     `help:"Read the payments that are missing here from the provider's API, apply them, and match again."`
	CSV          bool     `name:"csv" help:"Print the differences as CSV, in major units."`
}

func (c *matchCommand) Run(ctx context.Context, s *session) error {
	ep, err := c.endpoint(s)
	if err != nil {
		return err
	}
	api, err := s.admin()
	if err != nil {
		return err
	}
	zone := cmp.Or(c.TimeZone.Location, time.UTC)
	matcher := match.Matcher{
		API: api, Source: ep.Source, Formats: ep.Reports, Zone: c.TimeZone.Location, Period: match.Period{Since: c.Since.in(zone), Until: c.Until.in(zone)},
	}
	result, err := c.match(ctx, matcher)
	if err == nil && c.FetchMissing && len(result.Differences) > 0 {
		if err = fetchMissing(ctx, matcher, result.Differences, s.stderr); err == nil {
			result, err = c.match(ctx, matcher)
		}
	}
	if err != nil {
		return err
	}
	if c.CSV {
		printMatchSummary(s.stderr, result)
		err = writeDifferences(s.stdout, result.Differences)
	} else {
		err = show(s, result, printMatch)
	}
	if err != nil || len(result.Differences) == 0 {
		return err
	}
	return fmt.Errorf("differences: %d", len(result.Differences)+result.MoreDifferences)
}

func (c *matchCommand) endpoint(s *session) (*endpoint.Endpoint, error) {
	_, endpoints, err := s.endpoints()
	switch ep := endpoints[c.Endpoint]; {
	case err != nil:
		return nil, err
	case ep == nil:
		return nil, fmt.Errorf("the config has no endpoint %q; it has %s", c.Endpoint, strings.Join(endpoints.Names(), ", "))
	case len(ep.Reports) == 0:
		return nil, fmt.Errorf("no report of the provider of %s can be matched", ep.Name)
	case c.FetchMissing && ep.API == nil:
		return nil, fmt.Errorf("--fetch-missing needs an api, and the endpoint %s has none", ep.Name)
	default:
		return ep, nil
	}
}

func (c *matchCommand) match(ctx context.Context, matcher match.Matcher) (match.Result, error) {
	report, err := os.Open(c.File)
	if err != nil {
		return match.Result{}, err
	}
	defer report.Close()
	result, err := matcher.Run(ctx, report)
	if err != nil {
		return result, fmt.Errorf("cannot match %s:\n%w", c.File, err)
	}
	return result, nil
}

// fetchMissing takes in the payments whose amounts differ too, since a missed event can be the cause.
func fetchMissing(ctx context.Context, matcher match.Matcher, differences []match.Difference, progress io.Writer) error {
	fetched := map[string]bool{}
	var events int
	for _, d := range differences {
		if d.Problem == match.MissingThere || fetched[d.PaymentID] || len(fetched) == maxFetched {
			continue
		}
		fetched[d.PaymentID] = true
		found, err := matcher.API.ReconcilePayment(ctx, matcher.Source, d.PaymentID, false)
		if err != nil {
			return fmt.Errorf("fetch payment %s: %w", d.PaymentID, err)
		}
		events += found.Events
	}
	fmt.Fprintf(progress, "Payments fetched: %d, of at most %d in a run. With news: %d.\n", len(fetched), maxFetched, events)
	return nil
}

func printMatchSummary(out io.Writer, r match.Result) {
	fmt.Fprintf(out, "%s, from %s to before %s.\n", r.Report, when(r.Period.Since), when(r.Period.Until))
	fmt.Fprintf(out, "Rows: %d. Matched: %d. Differences: %d.\n", r.Rows, r.Matched, len(r.Differences)+r.MoreDifferences)
	note := func(count int, text string) {
		if count > 0 {
			fmt.Fprintf(out, "%s: %d.\n", text, count)
		}
	}
	note(r.MoreDifferences, "Differences that are not listed")
	note(r.OutsidePeriod, "Rows outside the period")
	note(r.NotCompared, "Matched rows whose amount is converted or left out, and was not compared")
	if shown := r.Undecided[:min(len(r.Undecided), 20)]; len(shown) > 0 {
		fmt.Fprintf(out, "Payments that the report before or after may explain: %d, such as %s.\n", len(r.Undecided), printable(strings.Join(shown, ", ")))
	}
	for _, fees := range r.Fees {
		fmt.Fprintln(out, "Fees:", formatSum(&fees))
	}
	for _, payouts := range r.Payouts {
		fmt.Fprintln(out, "Payouts:", formatSum(&payouts))
	}
	layout[match.OtherRows]{[]string{"OTHER ROWS", "COUNT", "NET"}, func(rows match.OtherRows) []string {
		if !rows.Known {
			rows.Type += " (unknown)"
		}
		return []string{rows.Type, number(int64(rows.Rows)), formatSum(&rows.Net)}
	}}.printSection(out, r.Others)
}

func formatSum(sum *match.Sum) string {
	if sum == nil || sum.Currency == "" {
		return ""
	}
	return money.Format(sum.Amount, sum.Currency)
}

func lineOf(d match.Difference) string {
	if d.Line == 0 {
		return ""
	}
	return number(int64(d.Line))
}

func printMatch(out io.Writer, r match.Result) {
	printMatchSummary(out, r)
	layout[match.Difference]{[]string{"PAYMENT", "ORDER", "PROBLEM", "KIND", "THERE", "HERE", "AT", "LINE"}, func(d match.Difference) []string {
		return []string{d.PaymentID, d.OrderID, d.Problem, d.Kind, formatSum(d.There), formatSum(d.Here), when(d.At), lineOf(d)}
	}}.printSection(out, r.Differences)
}

func writeDifferences(out io.Writer, differences []match.Difference) error {
	rows := [][]string{{"payment_id", "order_id", "problem", "kind", "at", "line", "there", "there_currency", "here", "here_currency"}}
	for _, d := range differences {
		row := []string{csvText(d.PaymentID), csvText(d.OrderID), d.Problem, d.Kind, csvTime(d.At), lineOf(d)}
		for _, sum := range []*match.Sum{d.There, d.Here} {
			if sum == nil {
				row = append(row, "", "")
			} else {
				row = append(row, money.Decimal(sum.Amount, sum.Currency), sum.Currency)
			}
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(out).WriteAll(rows)
}

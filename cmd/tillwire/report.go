package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/pkg/admin"
)

// daysInRequest keeps each request of a long period within the API's time limit.
const daysInRequest = 31

type reportCommand struct {
	Since    timeFlag `required:"" placeholder:"TIME" help:"From this time: RFC 3339, a date in the time zone, or an age such as 36h."`
	Until    timeFlag `placeholder:"TIME" help:"To before this time. Default: now."`
	TimeZone zoneFlag `default:"UTC" placeholder:"ZONE" help:"Whose days to add up by, such as Europe/Berlin. Default: ${default}."`
	CSV      bool     `name:"csv" help:"Print CSV, in major units."`
}

type moneyReport struct {
	admin.Report
	Totals []admin.MoneySum `json:"totals"` // by currency
}

func (c *reportCommand) Run(ctx context.Context, s *session) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	zone := c.TimeZone.Location
	since, until := c.Since.in(zone), c.Until.in(zone)
	if until.IsZero() {
		until = time.Now()
	}
	if !until.After(since) {
		return errors.New("--until must be after --since; the period ends before it, so a day needs the next day's date")
	}
	sums := moneyReport{Report: admin.Report{TimeZone: zone.String(), Days: []admin.MoneySum{}, Complete: true}}
	for since.Before(until) {
		year, month, day := since.In(zone).Date()
		end := report.StartOfDay(year, month, day+daysInRequest, zone)
		if end.After(until) {
			end = until
		}
		part, err := api.Report(ctx, since, end, zone.String())
		if err != nil {
			return err
		}
		sums.Days, sums.Complete = append(sums.Days, part.Days...), sums.Complete && part.Complete
		since = end
	}
	if !sums.Complete {
		fmt.Fprintln(s.stderr, "The record is not complete yet: a catch-up is running, or an upgrade is adding the opening movements.")
	}
	if c.CSV {
		return report.WriteCSV(s.stdout, sums.Days)
	}
	sums.Totals = report.ByCurrency(sums.Days)
	return show(s, sums, printReport)
}

func printReport(out io.Writer, r moneyReport) {
	if len(r.Days) == 0 {
		fmt.Fprintln(out, "No money moved.")
		return
	}
	layout[admin.MoneySum]{[]string{"DAY (" + r.TimeZone + ")", "SOURCE", "CAPTURED", "REFUNDED", "CHARGED BACK", "NET"}, func(sum admin.MoneySum) []string {
		return append([]string{cmp.Or(sum.Day, "Total"), sum.Source}, report.Cells(sum, money.Format)...)
	}}.print(out, slices.Concat(r.Days, r.Totals))
}

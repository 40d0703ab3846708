package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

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
	report := moneyReport{admin.Report{TimeZone: zone.String(), Days: []admin.MoneySum{}, Complete: true}, []admin.MoneySum{}}
	for since.Before(until) {
		year, month, day := since.In(zone).Date()
		end := startOfDay(year, month, day+daysInRequest, zone)
		if end.After(until) {
			end = until
		}
		part, err := api.Report(ctx, since, end, zone.String())
		if err != nil {
			return err
		}
		report.add(part)
		since = end
	}
	if !report.Complete {
		fmt.Fprintln(s.stderr, "The record is not complete yet: a catch-up is running, or an upgrade is adding the opening movements.")
	}
	if c.CSV {
		return writeReport(s.stdout, report)
	}
	return show(s, report, printReport)
}

func (r *moneyReport) add(part admin.Report) {
	r.Days, r.Complete = append(r.Days, part.Days...), r.Complete && part.Complete
	for _, day := range part.Days {
		at, found := slices.BinarySearchFunc(r.Totals, day.Currency, func(sum admin.MoneySum, currency string) int { return strings.Compare(sum.Currency, currency) })
		if !found {
			r.Totals = slices.Insert(r.Totals, at, admin.MoneySum{Currency: day.Currency})
		}
		sum := &r.Totals[at]
		sum.Captured, sum.Refunded, sum.ChargedBack = sum.Captured+day.Captured, sum.Refunded+day.Refunded, sum.ChargedBack+day.ChargedBack
		sum.Net, sum.Movements = sum.Net+day.Net, sum.Movements+day.Movements
	}
}

func sumCells(sum admin.MoneySum, format money.Formatter) (cells []string) {
	for _, units := range []int64{sum.Captured, sum.Refunded, sum.ChargedBack, sum.Net} {
		cells = append(cells, format(units, sum.Currency))
	}
	return cells
}

func printReport(out io.Writer, r moneyReport) {
	if len(r.Days) == 0 {
		fmt.Fprintln(out, "No money moved.")
		return
	}
	layout[admin.MoneySum]{[]string{"DAY (" + r.TimeZone + ")", "SOURCE", "CAPTURED", "REFUNDED", "CHARGED BACK", "NET"}, func(sum admin.MoneySum) []string {
		return append([]string{cmp.Or(sum.Day, "Total"), sum.Source}, sumCells(sum, money.Format)...)
	}}.print(out, slices.Concat(r.Days, r.Totals))
}

func writeReport(out io.Writer, r moneyReport) error {
	rows := [][]string{{"day", "source", "currency", "captured", "refunded", "charged_back", "net"}}
	for _, day := range r.Days {
		rows = append(rows, append([]string{day.Day, csvText(day.Source), day.Currency}, sumCells(day, money.Decimal)...))
	}
	return csv.NewWriter(out).WriteAll(rows)
}

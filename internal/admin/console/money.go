package console

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/admin/report"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

const (
	defaultDays = 30
	maxDays     = 366
)

// A dayRange is whole days of a time zone. From and To are dates, held as midnights of UTC, and both are included.
type dayRange struct {
	From, To time.Time
	Zone     *time.Location
}

func (d dayRange) days() int { return int(d.To.Sub(d.From)/(24*time.Hour)) + 1 }

// Link returns the URL of a page for these days.
func (d dayRange) Link(page string) string {
	return link(page, "from", d.From.Format(time.DateOnly), "to", d.To.Format(time.DateOnly), "zone", d.Zone.String())
}

func (d dayRange) span() store.Span {
	return store.Span{
		Since: report.StartOfDay(d.From.Year(), d.From.Month(), d.From.Day(), d.Zone),
		Until: report.StartOfDay(d.To.Year(), d.To.Month(), d.To.Day()+1, d.Zone),
	}
}

func today(zone *time.Location) time.Time {
	year, month, day := time.Now().In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (r *request) dayRange() (d dayRange, err error) {
	refuse := func(text string) (dayRange, error) { return d, userError{http.StatusUnprocessableEntity, text} }
	if d.Zone, err = report.LoadZone(strings.TrimSpace(r.FormValue("zone"))); err != nil {
		return refuse("That is not a time zone. Give one such as UTC or Europe/Berlin.")
	}
	if d.To, err = time.Parse(time.DateOnly, cmp.Or(r.FormValue("to"), today(d.Zone).Format(time.DateOnly))); err == nil {
		d.From, err = time.Parse(time.DateOnly, cmp.Or(r.FormValue("from"), d.To.AddDate(0, 0, 1-defaultDays).Format(time.DateOnly)))
	}
	switch {
	case err != nil || d.From.Year() < 1970:
		return refuse("A day must be a date from 1970 on, such as 2027-01-31.")
	case d.To.Before(d.From):
		return refuse("The last day is before the first.")
	case d.days() > maxDays:
		return refuse(fmt.Sprintf("This page adds up %d days at most. For more, run “tillwire report”.", maxDays))
	}
	return d, nil
}

type namedRange struct {
	dayRange
	Name string
}

func usualRanges(zone *time.Location) []namedRange {
	now := today(zone)
	first := now.AddDate(0, 0, 1-now.Day())
	return []namedRange{
		{dayRange{now.AddDate(0, 0, -6), now, zone}, "Last 7 days"},
		{dayRange{now.AddDate(0, 0, 1-defaultDays), now, zone}, "Last 30 days"},
		{dayRange{first, now, zone}, "This month"},
		{dayRange{first.AddDate(0, -1, 0), first.AddDate(0, 0, -1), zone}, "Last month"},
	}
}

// currencyMoney is one currency's part of the page. Amounts of two currencies are never added.
type currencyMoney struct {
	admin.MoneySum
	Bars  []moneyBar // the latest first
	Width int
	Axis  float64 // where 0 is, out of 100 from the top
	Peak  int64   // of a day's captures
}

// A moneyBar has a day's captures above the axis, and its refunds and chargebacks below. A reversal can turn either round.
type moneyBar struct {
	admin.MoneySum
	X       int
	In, Out float64 // heights
}

func flows(day admin.MoneySum) (in, out float64) {
	taken := float64(day.Refunded) + float64(day.ChargedBack)
	return max(float64(day.Captured), 0) + max(-taken, 0), max(taken, 0) + max(-float64(day.Captured), 0)
}

// Top returns where a bar begins.
func (m currencyMoney) Top(b moneyBar) float64 { return math.Round(10*(m.Axis-b.In)) / 10 }

func newCurrencyMoney(total admin.MoneySum, days []admin.MoneySum, period dayRange) currencyMoney {
	m := currencyMoney{MoneySum: total, Width: period.days()}
	peakIn, peakOut := 0.0, 0.0
	for _, day := range slices.Backward(days) {
		if day.Currency == total.Currency {
			in, out := flows(day)
			date, _ := time.Parse(time.DateOnly, day.Day) // the report wrote it
			m.Bars = append(m.Bars, moneyBar{day, dayRange{From: period.From, To: date}.days() - 1, in, out})
			peakIn, peakOut, m.Peak = max(peakIn, in), max(peakOut, out), max(m.Peak, day.Captured)
		}
	}
	height := func(amount float64) float64 { return math.Ceil(1000*amount/max(peakIn+peakOut, 1)) / 10 }
	m.Axis = height(peakIn)
	for i, b := range m.Bars {
		m.Bars[i].In, m.Bars[i].Out = height(b.In), height(b.Out)
	}
	return m
}

type moneyView struct {
	Period     *dayRange // nil if the form is refused
	Usual      []namedRange
	Currencies []currencyMoney
	Complete   bool
}

var moneyPage = newPage[moneyView]("money", "money")

func (c *Console) money(r *request) error {
	period, err := r.dayRange()
	if err != nil {
		return r.showFormError(err, func(r *request) error { return moneyPage.show(r, moneyView{Usual: usualRanges(time.UTC)}) })
	}
	sums, err := c.Report(r.Context(), period.span(), period.Zone)
	if err != nil {
		return err
	}
	view := moneyView{Period: &period, Usual: usualRanges(period.Zone), Complete: sums.Complete}
	days := report.ByDay(sums.Days)
	for _, total := range report.ByCurrency(days) {
		view.Currencies = append(view.Currencies, newCurrencyMoney(total, days, period))
	}
	return moneyPage.show(r, view)
}

func (c *Console) moneyCSV(r *request) error {
	period, err := r.dayRange()
	if err != nil {
		return err
	}
	sums, err := c.Report(r.Context(), period.span(), period.Zone)
	if err != nil {
		return err
	}
	name := "money-" + period.From.Format(time.DateOnly) + "-to-" + period.To.Format(time.DateOnly)
	if !sums.Complete {
		name += "-incomplete"
	}
	r.response.Header().Set("Content-Type", "text/csv; charset=utf-8")
	r.response.Header().Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	_ = report.WriteCSV(r.response, sums.Days) // fails only if the browser has gone
	return nil
}

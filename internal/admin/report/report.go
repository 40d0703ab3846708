// Package report holds what the admin API, the console and the command share of the report of money by day.
package report

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/pkg/admin"
)

// Sums adds up by day, source and currency.
type Sums map[admin.MoneySum]admin.MoneySum

// Add adds to the sum that has the same day, source and currency.
func (s Sums) Add(part admin.MoneySum) {
	key := admin.MoneySum{Day: part.Day, Source: part.Source, Currency: part.Currency}
	sum := s[key]
	part.Captured, part.Refunded, part.ChargedBack = sum.Captured+part.Captured, sum.Refunded+part.Refunded, sum.ChargedBack+part.ChargedBack
	part.Net, part.Movements = sum.Net+part.Net, sum.Movements+part.Movements
	s[key] = part
}

// Sorted returns the sums by day, source and currency. It never returns nil.
func (s Sums) Sorted() []admin.MoneySum {
	return append([]admin.MoneySum{}, slices.SortedFunc(maps.Values(s), func(a, b admin.MoneySum) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Currency, b.Currency))
	})...)
}

// ByDay adds up the sources of each day and currency.
func ByDay(days []admin.MoneySum) []admin.MoneySum {
	sums := Sums{}
	for _, day := range days {
		day.Source = ""
		sums.Add(day)
	}
	return sums.Sorted()
}

// ByCurrency adds up the days and sources of each currency.
func ByCurrency(days []admin.MoneySum) []admin.MoneySum {
	sums := Sums{}
	for _, day := range days {
		day.Day, day.Source = "", ""
		sums.Add(day)
	}
	return sums.Sorted()
}

// Cells writes what was captured, refunded and charged back, and the net amount.
func Cells(sum admin.MoneySum, format money.Formatter) (cells []string) {
	for _, units := range []int64{sum.Captured, sum.Refunded, sum.ChargedBack, sum.Net} {
		cells = append(cells, format(units, sum.Currency))
	}
	return cells
}

// WriteCSV writes a row for each sum, in major units.
func WriteCSV(out io.Writer, days []admin.MoneySum) error {
	rows := [][]string{{"day", "source", "currency", "captured", "refunded", "charged_back", "net"}}
	for _, day := range days {
		rows = append(rows, append([]string{day.Day, CSVText(day.Source), CSVText(day.Currency)}, Cells(day, money.Decimal)...))
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// CSVText keeps a spreadsheet from running a text as a formula.
func CSVText(text string) string {
	if rest := strings.TrimSpace(text); rest != "" && strings.ContainsAny(rest[:1], "=+-@") {
		return "'" + text
	}
	return text
}

// LoadZone returns an IANA time zone, or UTC for no name. It refuses "Local", which differs from host to host.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errors.New("is not an IANA time zone, such as Europe/Berlin")
	}
	return zone, nil
}

// StartOfDay returns the first instant of a date in a time zone.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Hour() > 12 { // summer time begins at this midnight, which does not exist
		_, start = start.ZoneBounds()
	}
	return start
}

package csvfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Row is one row of a file. Its readers give the zero value for a cell that they cannot read, and keep the first problem.
type Row struct {
	Line    int
	cells   []string
	places  map[string]int
	problem *Problem
}

// Fail notes a problem.
func (r *Row) Fail(column, format string, arguments ...any) {
	if r.problem == nil {
		r.problem = &Problem{r.Line, column, fmt.Sprintf(format, arguments...)}
	}
}

// Failed reports whether the row has a problem.
func (r *Row) Failed() bool { return r.problem != nil }

// Text returns a cell without the space around it. It is empty also if the file or the row lacks the column.
func (r *Row) Text(column string) string {
	if at, found := r.places[column]; found && at < len(r.cells) {
		return strings.TrimSpace(r.cells[at])
	}
	return ""
}

// Require fails the row if one of some cells is empty.
func (r *Row) Require(columns ...string) {
	for _, column := range columns {
		if r.Text(column) == "" {
			r.Fail(column, "it is empty")
		}
	}
}

// A spreadsheet shows a long number like this, and saves it so.
var roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)

// ID returns a cell that passes a check, such as [payment.CheckOrderID].
func (r *Row) ID(column string, check func(string) error) string {
	id := r.Text(column)
	if err := check(id); err != nil {
		r.Fail(column, "it %v", err)
	} else if roundedNumber.MatchString(id) {
		r.Fail(column, "%q looks like an id that a spreadsheet has rounded; export the column as text", id)
	}
	return id
}

var separatedNumber = regexp.MustCompile(`^\d+([.,'’\s\p{Zs}]\d+)+$`)

// Amount returns a cell of minor units, or 0 if it is empty.
func (r *Row) Amount(column string) int64 {
	text := r.Text(column)
	units, err := strconv.ParseInt(text, 10, 64)
	switch {
	case text == "":
	case err == nil && 0 <= units && units <= payment.MaxAmount:
		return units
	case separatedNumber.MatchString(text):
		r.Fail(column, "%.40q has a decimal point or a separator, so it may be in major units; write minor units in digits alone, such as 5000 for 50.00 USD", text)
	default:
		r.Fail(column, "%.40q is not a whole number of minor units from 0 to 2^53-1, such as 5000 for 50.00 USD", text)
	}
	return 0
}

var (
	// Such as 1,250.00 and 1.250,00 and 30,00. In 1,250 the comma could be either.
	decimalPoint = regexp.MustCompile(`^\d{1,3}(,\d{3})+\.\d+$`)
	decimalComma = regexp.MustCompile(`^(\d{1,3}(\.\d{3})+,\d+|\d*,(\d{1,2}|\d{4,}))$`)
)

// Decimal returns a cell of major units, which may have a sign, in millionths. It is 0 if the cell is empty.
func (r *Row) Decimal(column string) int64 {
	const places, most = 6, 1e18 // so that a few of them add up
	text, negative := strings.CutPrefix(r.Text(column), "-")
	switch {
	case text == "" && !negative:
		return 0
	case !strings.Contains(text, ","):
	case decimalPoint.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case decimalComma.MatchString(text):
		text = strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", ".")
	default:
		r.Fail(column, "%.40q is ambiguous: its comma can mark thousands or decimals; export the report with a decimal point", r.Text(column))
		return 0
	}
	if strings.HasPrefix(text, ".") {
		text = "0" + text
	}
	millionths, err := money.ParseScaled(text, places)
	if err != nil || millionths > most {
		r.Fail(column, "%.40q is not an amount such as 50.00 or -7.5, with up to 12 digits and %d decimals", r.Text(column), places)
		return 0
	}
	if negative {
		return -millionths
	}
	return millionths
}

// Currency returns an ISO 4217 code in upper case.
func (r *Row) Currency(column string) string {
	code, _ := money.Code(r.Text(column))
	if !money.Known(code) {
		r.Fail(column, "%.40q is not an ISO 4217 code, such as USD", r.Text(column))
	}
	return code
}

var flags = map[string]bool{"true": true, "t": true, "yes": true, "y": true, "1": true, "false": false, "f": false, "no": false, "n": false, "0": false, "": false}

// Flag returns a cell that says yes or no. An empty one says no.
func (r *Row) Flag(column string) bool {
	value, known := flags[strings.ToLower(r.Text(column))]
	if !known {
		r.Fail(column, "%.40q is neither true nor false", r.Text(column))
	}
	return value
}

var (
	timeLayouts = []string{
		"2006-01-02T15:04:05", time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
	}
	// These turn the ways in which databases and spreadsheets write ISO 8601 into one of those layouts.
	isoSpellings = strings.NewReplacer("/", "-", " UTC", "Z", " +", "+", " -", "-", " Z", "Z", " ", "T")
	unixSeconds  = regexp.MustCompile(`^1\d{9}$`)
	yearLast     = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
)

// Time returns a cell in ISO 8601 or Unix seconds, or the zero time if it is empty. A time without a zone is in UTC.
func (r *Row) Time(column string) time.Time { return r.TimeIn(column, time.UTC) }

// TimeIn is [Row.Time] with another zone for a time that has none.
func (r *Row) TimeIn(column string, zone *time.Location) time.Time {
	text := r.Text(column)
	if text == "" {
		return time.Time{}
	}
	iso := isoSpellings.Replace(strings.ToUpper(text))
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, iso, zone); err == nil {
			return at.UTC()
		}
	}
	switch {
	case unixSeconds.MatchString(text):
		seconds, _ := strconv.ParseInt(text, 10, 64) // the pattern lets only a number through
		return time.Unix(seconds, 0).UTC()
	case yearLast.MatchString(text):
		r.Fail(column, "%.40q is ambiguous: dates of this form can have the day or the month first; write the year first, such as 2027-01-31", text)
	default:
		r.Fail(column, "%.40q is not a time such as 2027-01-31T09:00:00Z, or a date such as 2027-01-31", text)
	}
	return time.Time{}
}

package console

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/bojanz/currency"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// None of these returns HTML, so the templates escape all that they show.
var formats = template.FuncMap{
	"reviewTitle": reviewTitle,

	"link":   link,
	"money":  formatMoney,
	"signed": formatChange,
	"count":  formatCount,
	"plural": plural,
	"share":  share,
	"age":    age,
	"label":  label,
	"tone":   func(status string) tone { return tones[status] },
	"moment": func(at time.Time) string { return at.UTC().Format("2 Jan 2006, 15:04:05") },
	"clock":  func(at time.Time) string { return at.UTC().Format(time.TimeOnly) },
	"exact":  func(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000Z") },
}

// A tone is a CSS class that sets a colour. The text always carries the same meaning, for those who cannot see it.
type tone string

const (
	good tone = "good"
	info tone = "info"
	warn tone = "warn"
	bad  tone = "bad"
)

// tones holds the statuses of orders and the stages of payments, refunds and disputes. The rest are grey.
var tones = map[string]tone{
	string(order.Paid): good, string(payment.StageSucceeded): good, string(payment.StageWon): good,
	string(order.Authorized): info, string(order.Refunded): info, string(order.PartiallyRefunded): info,
	string(order.Disputed): warn, string(payment.StageOpen): warn, string(payment.StageInquiry): warn,
	string(order.Failed): bad, string(order.ChargedBack): bad, string(payment.StageLost): bad,
}

var digits = func() *currency.Formatter {
	formatter := currency.NewFormatter(currency.NewLocale("en"))
	formatter.CurrencyDisplay = currency.DisplayNone
	return formatter
}()

// formatMoney is [money.Format] with thousands separators.
func formatMoney(amount int64, code string) string {
	if code == "" {
		return "–"
	}
	known, err := currency.NewAmountFromInt64(amount, code)
	if err != nil {
		return money.Format(amount, code)
	}
	return digits.Format(known) + " " + code
}

// formatChange is [formatMoney] with a sign, also for a rise.
func formatChange(amount int64, code string) string {
	if amount < 0 {
		return formatMoney(amount, code)
	}
	return "+" + formatMoney(amount, code)
}

func formatCount(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", formatCount(n/1000), n%1000)
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return formatCount(n) + " " + noun
}

func share(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

// age says how long ago something was, in its largest unit.
func age(at time.Time) string {
	const day = 24 * time.Hour
	switch since := max(time.Since(at), 0); {
	case since < time.Minute:
		return fmt.Sprintf("%d s", since/time.Second)
	case since < 2*time.Hour:
		return fmt.Sprintf("%d min", since/time.Minute)
	case since < 2*day:
		return fmt.Sprintf("%d h", since/time.Hour)
	default:
		return fmt.Sprintf("%d days", since/day)
	}
}

// label turns a code into display text: charged_back becomes "Charged back".
func label(name string) string { return capitalize(strings.ReplaceAll(name, "_", " ")) }

// capitalize upper-cases the first byte, so the text must begin with ASCII.
func capitalize(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

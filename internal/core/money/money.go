// Package money converts between the ways that amounts are written. An amount is always an int64 of
// ISO 4217 minor units.
package money

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// Code returns a currency code in upper case, and whether it has the shape of one. It need not be in use:
// money in a currency that nobody knows should reach a review, not the quarantine.
func Code(text string) (string, bool) {
	notLetter := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if len(text) != 3 || strings.ContainsFunc(text, notLetter) {
		return "", false
	}
	return strings.ToUpper(text), true
}

// Known reports whether an upper-case code is a current ISO 4217 currency.
func Known(code string) bool { return code != "" && currency.IsValid(code) }

// Exponent returns a currency's number of decimals, and 2 for an unknown one.
func Exponent(code string) int {
	if digits, ok := currency.GetDigits(code); ok && code != "" {
		return int(digits)
	}
	return 2
}

// Rescale converts an amount that is counted with one number of decimals to another, for providers that
// depart from ISO 4217. It never rounds. The error completes a sentence about the amount.
func Rescale(amount int64, exponent, want int) (int64, error) {
	for ; exponent > want; exponent-- {
		if amount%10 != 0 {
			return 0, errors.New("has more decimals than its currency")
		}
		amount /= 10
	}
	for ; exponent < want; exponent++ {
		if amount > math.MaxInt64/10 {
			return 0, errors.New("is too large")
		}
		amount *= 10
	}
	return amount, nil
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// ErrNotDecimal is the error for text that is no amount at all.
var ErrNotDecimal = errors.New("is not a decimal number")

// Parse reads decimal text such as "1000.5" as minor units, exactly. The error completes a sentence about
// the amount.
func Parse(text, code string) (int64, error) { return ParseScaled(text, Exponent(code)) }

// ParseScaled is [Parse] for units that have some number of decimals.
func ParseScaled(text string, exponent int) (int64, error) {
	whole, fraction, pointed := strings.Cut(text, ".")
	if !isDigits(whole) || pointed && !isDigits(fraction) {
		return 0, ErrNotDecimal
	}
	fraction = strings.TrimRight(fraction, "0")
	digits, err := strconv.ParseInt(whole+fraction, 10, 64)
	if err != nil {
		return 0, errors.New("has too many digits")
	}
	return Rescale(digits, len(fraction), exponent)
}

// Format writes an amount for people, such as "50.00 USD".
func Format(amount int64, code string) string {
	formatted, err := currency.NewAmountFromInt64(amount, code)
	if err != nil {
		return strconv.FormatInt(amount, 10) + " minor units of " + code
	}
	return formatted.String()
}

// Decimal writes an amount in major units without its currency, such as "-50.00".
func Decimal(amount int64, code string) string {
	places := Exponent(code)
	return new(big.Rat).SetFrac64(amount, int64(math.Pow10(places))).FloatString(places)
}

// A Formatter writes an amount as text. [Format] is one.
type Formatter func(units int64, currency string) string

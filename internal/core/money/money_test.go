package money_test

import (
	"math"
	"testing"

	"github.com/tillwire/tillwire/internal/core/money"
)

func TestCode(t *testing.T) {
	for text, want := range map[string]string{"usd": "USD", "Eur": "EUR", "dollars": "", "us1": "", "": "", "ſd": ""} {
		if got, ok := money.Code(text); got != want || ok != (want != "") {
			t.Errorf("Code(%q) = %q, %t; want %q", text, got, ok, want)
		}
	}
}

func TestRescale(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		amount   int64
		exponent int
		code     string
		want     int64
	}{
		{5000, 2, "USD", 5000},
		{500, 2, "ISK", 5},
		{501, 2, "ISK", refused},
		{7, 0, "MGA", 700},
		{5120, 3, "KWD", 5120},
		{math.MaxInt64 / 50, 0, "USD", refused},
	} {
		got, err := money.Rescale(c.amount, c.exponent, money.Exponent(c.code))
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("Rescale(%d, %d, %s) = %d, want %d", c.amount, c.exponent, c.code, got, c.want)
		}
	}
}

func TestFormat(t *testing.T) {
	for code, want := range map[string]string{
		"USD": "50.00 USD", "JPY": "5000 JPY", "KWD": "5.000 KWD", "ZZZ": "5000 minor units of ZZZ",
	} {
		if got := money.Format(5000, code); got != want {
			t.Errorf("Format(5000, %s) = %q, want %q", code, got, want)
		}
	}
}

package money_test

import (
	"errors"
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/test/harness/hostile"
)

const (
	notDecimal = -1
	noAmount   = -2 // a number, but not one of minor units
)

var parses = []struct {
	text, code string
	want       int64
}{
	{"1000", "UZS", 100_000},
	{"1000.5", "UZS", 100_050},
	{"1000.50", "UZS", 100_050},
	{"0.29", "USD", 29}, // a float would make it 28
	{"007.10" + strings.Repeat("0", 40), "USD", 710},
	{"0", "USD", 0},
	{"500.0", "JPY", 500},
	{"1.234", "KWD", 1234},
	{"92233720368547758.07", "USD", math.MaxInt64},
	{"92233720368547758.08", "USD", noAmount},
	{"92233720368547759", "USD", noAmount},
	{"0.001", "USD", noAmount},
	{"500.5", "JPY", noAmount},
	{"", "USD", notDecimal},
	{"1.", "USD", notDecimal},
	{".5", "USD", notDecimal},
	{"-1", "USD", notDecimal},
	{"+1", "USD", notDecimal},
	{"1e3", "USD", notDecimal},
	{"1,50", "USD", notDecimal},
	{"1_000", "USD", notDecimal},
	{" 1", "USD", notDecimal},
	{"1\n", "USD", notDecimal},
	{"١", "USD", notDecimal},
}

func parse(text, code string) int64 {
	switch amount, err := money.Parse(text, code); {
	case errors.Is(err, money.ErrNotDecimal):
		return notDecimal
	case err != nil:
		return noAmount
	default:
		return amount
	}
}

func TestParse(t *testing.T) {
	for _, c := range parses {
		if got := parse(c.text, c.code); got != c.want {
			t.Errorf("Parse(%q, %s) = %d, want %d", c.text, c.code, got, c.want)
		}
	}
}

// Parse agrees with exact arithmetic, on what it takes and on what it refuses.
func FuzzParse(f *testing.F) {
	for _, c := range parses {
		f.Add(c.text, c.code)
	}
	isDigits := func(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
	for _, text := range hostile.Texts(hostile.SeedBytes) {
		f.Add(text, "USD")
	}
	f.Fuzz(func(t *testing.T, text, code string) {
		hostile.Usual.Check(t, "Parse", len(text)+len(code), func() { _, _ = money.Parse(text, code) })
		want := int64(notDecimal)
		if whole, fraction, pointed := strings.Cut(text, "."); isDigits(whole) && (!pointed || isDigits(fraction)) {
			digits, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", money.Exponent(code)), 10)
			scale, _ := new(big.Int).SetString("1"+strings.Repeat("0", len(fraction)), 10)
			want = noAmount
			if units, rest := digits.QuoRem(digits, scale, new(big.Int)); rest.Sign() == 0 && units.IsInt64() {
				want = units.Int64()
			}
		}
		if got := parse(text, code); got != want {
			t.Errorf("Parse(%q, %q) = %d, want %d", text, code, got, want)
		}
	})
}

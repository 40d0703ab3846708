package console

import (
	"testing"

	"github.com/tillwire/tillwire/internal/core/payment"
)

func TestFormatMoney_KeepsEveryDigit(t *testing.T) {
	for _, c := range []struct {
		amount     int64
		code, want string
	}{
		{5, "USD", "0.05 USD"},
		{125000, "JPY", "125,000 JPY"},
		{1234500, "KWD", "1,234.500 KWD"},
		{payment.MaxAmount, "UZS", "90,071,992,547,409.91 UZS"},
		{5000, "ZZZ", "5000 minor units of ZZZ"},
		{0, "", "–"},
	} {
		if got := formatMoney(c.amount, c.code); got != c.want {
			t.Errorf("%d %s: got %q, want %q", c.amount, c.code, got, c.want)
		}
	}
}

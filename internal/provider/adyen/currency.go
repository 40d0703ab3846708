package adyen

import (
	"strconv"

	"github.com/tillwire/tillwire/internal/core/money"
)

// exponent returns the number of decimals that Adyen counts in. It departs from ISO 4217 for CLP and ISK,
// which it sends times 100, and for CVE and IDR, which it sends in whole units.
func exponent(currency string) int {
	switch currency {
	case "CVE", "DJF", "GNF", "IDR", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	default:
		return 2
	}
}

func (i item) money() money.Amount {
	amount := i.fields.Object("amount")
	amount.Require("value", "currency")
	currency := amount.Currency("currency")
	value, err := strconv.ParseUint(i.value, 10, 53)
	if err != nil {
		amount.Fail("value", "is not an integer from 0 to 2^53-1")
	}
	units, err := money.Rescale(int64(value), exponent(currency), money.Exponent(currency))
	if err != nil {
		amount.Fail("value", err.Error())
	}
	return money.Amount{Units: units, Currency: currency}
}

package stripe

import (
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// exponent returns the number of decimals that Stripe counts in. It departs from ISO 4217 for ISK and UGX,
// which it sends times 100, and for MGA.
func exponent(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	default:
		return 2
	}
}

func amountIn(object jsonfield.Object, field, currency string) money.Amount {
	units, err := money.Rescale(object.Count(field), exponent(currency), money.Exponent(currency))
	if err != nil {
		object.Fail(field, err.Error())
	}
	return money.Amount{Units: units, Currency: currency}
}

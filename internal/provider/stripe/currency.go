package stripe

import (
	"math"
	"strconv"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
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

// rounded converts a part of a price, in the snapshot's currency. Stripe rounds only the amount that it charges, so a
// tax or a discount in ISK or UGX may have decimals.
func (s snapshot) rounded(units int64) money.Amount {
	currency := s.Currency("currency")
	from, to := exponent(currency), money.Exponent(currency)
	if from > to {
		step := int64(math.Pow10(from - to))
		units = (units + step/2) / step * step
	}
	units, err := money.Rescale(units, from, to)
	if err != nil {
		s.Fail("currency", "has an amount that "+err.Error())
	}
	return money.Amount{Units: units, Currency: currency}
}

// signed reads an amount that may be negative, as an invoice's total and a customer's balance may. It stays in Stripe's units.
func signed(object jsonfield.Object, field string) int64 {
	if !object.Has(field) {
		return 0
	}
	units, err := strconv.ParseInt(object.Scalar(field), 10, 64)
	if err != nil || units < -payment.MaxAmount || units > payment.MaxAmount {
		object.Fail(field, "is not an integer from -(2^53-1) to 2^53-1")
		return 0
	}
	return units
}

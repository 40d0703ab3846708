package adyen

import (
	"strconv"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// adjustmentFields holds the fields of additionalData that give each kind of adjustment. The first that is above 0 counts.
var adjustmentFields = map[payment.AdjustmentKind][]string{
	payment.Tip: {"extraCostsValueGratuity", "gratuityAmount", "posAmountGratuityValue"},
	payment.Fee: {"extraCostsValueSurcharge", "surchargeAmount"},
}

// price returns the tip and surcharge that an authorised amount includes. They are not signed, and a forged one would
// hide an overpayment.
func price(amount money.Amount, more unsigned) []payment.Fact {
	if !more.authenticated || more.additional.Has("extraCostsCurrency") && !more.says("extraCostsCurrency", amount.Currency) {
		return nil
	}
	before, sizes := amount, map[payment.AdjustmentKind]int64{}
	for kind, names := range adjustmentFields {
		sizes[kind] = more.size(amount.Currency, names...)
		before.Units -= sizes[kind]
	}
	if before == amount { // older integrations give only the sum
		sizes[payment.Fee] = more.size(amount.Currency, "extraCostsValue")
		before.Units -= sizes[payment.Fee]
	}
	if before.Units <= 0 {
		return nil
	}
	return payment.Priced(before, sizes, 0)
}

// size returns the first amount above 0 in some fields, in ISO 4217 minor units.
func (u unsigned) size(currency string, names ...string) int64 {
	for _, name := range names {
		value, malformed := strconv.ParseUint(u.additional.ID(name), 10, 53)
		if units, err := money.Rescale(int64(value), exponent(currency), money.Exponent(currency)); malformed == nil && err == nil && units > 0 {
			return min(units, payment.MaxAmount)
		}
	}
	return 0
}

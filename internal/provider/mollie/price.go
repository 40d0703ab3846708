package mollie

import (
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// lineKinds has the types of line that are no goods. Tax is inside every line.
var lineKinds = map[string]payment.AdjustmentKind{
	"discount": payment.Discount, "store_credit": payment.Credit, "gift_card": payment.Credit,
	"shipping_fee": payment.Shipping, "surcharge": payment.Fee, "tip": payment.Tip,
}

// adjustments returns what a payment's lines add to its goods, or take off, if the lines add up to its amount.
func adjustments(p jsonfield.Object, paid money.Amount, at int64) []payment.Fact {
	price, sizes := money.Amount{Currency: paid.Currency}, map[payment.AdjustmentKind]int64{}
	var sum int64 // the limits on lines and on amounts keep these sums within an int64
	for _, line := range p.Objects("lines", jsonfield.MaxItems/2) {
		total := amountOf(line, "totalAmount").Units
		sum += total
		switch kind, adjusts := lineKinds[line.Text("type")]; {
		case adjusts && kind.Lowers() && total <= 0:
			sizes[kind] -= total
		case adjusts && !kind.Lowers() && total >= 0:
			sizes[kind] += total
		default: // also a gift card that is sold
			discount := optionalAmount(line, "discountAmount").Units
			price.Units += total + discount
			sizes[payment.Discount] += discount
		}
	}
	facts := payment.Priced(price, sizes, at)
	if p.Err() != nil || sum != paid.Units || (payment.Report{Payment: "any", Facts: facts}).Validate() != nil {
		return nil
	}
	return facts
}

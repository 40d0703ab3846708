package square

import (
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// adjustments returns those of a completed payment. Until then they can still be removed, which no later fact could say. If the payment
// is for all of a Square order, and that order's figures add up, its discounts, service charges and added tax count beside the tip.
func adjustments(price money.Amount, tip int64, order jsonfield.Object, at int64) []payment.Fact {
	units := func(entity jsonfield.Object, name string) int64 { return entity.Object(name).Count("amount") }
	var items int64
	for _, item := range order.Objects("line_items", jsonfield.MaxItems) {
		items = money.Add(items, units(item, "gross_sales_money"))
	}
	discount, charges := units(order, "total_discount_money"), units(order, "total_service_charge_money")
	addedTax := price.Units - min(items, payment.MaxAmount) + discount - charges // the rest of the order's tax is inside its prices

	sizes := map[payment.AdjustmentKind]int64{payment.Tip: tip}
	if items > 0 && order.Err() == nil && units(order, "total_money")-units(order, "total_tip_money") == price.Units &&
		0 <= addedTax && addedTax <= units(order, "total_tax_money") {
		price.Units = items
		sizes[payment.Discount], sizes[payment.Tax], sizes[payment.Fee] = discount, addedTax, charges
		at++ // it must win over the webhook's price, which knows only the tip
	}
	return payment.Priced(price, sizes, at)
}

package paypal

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

// PayPal allows 10 purchase units. The other limit is Tillwire's own, for each list of a unit's payments.
const maxUnits, maxInUnit = 10, 100

// breakdownKinds has the parts of a unit's amount that are no goods.
var breakdownKinds = map[string]payment.AdjustmentKind{
	"discount": payment.Discount, "shipping_discount": payment.Discount, "tax_total": payment.Tax,
	"shipping": payment.Shipping, "handling": payment.Fee, "insurance": payment.Fee,
}

// readOrder returns a report for each payment of an order. The order's own status proves nothing.
func (a *adapter) readOrder(entity jsonfield.Object) (reports []payment.Report) {
	for _, unit := range entity.Objects("purchase_units", maxUnits) {
		for _, report := range a.readUnit(unit) {
			reports = append(reports, report.WithReferences(entity.Lenient().Text("id")))
		}
	}
	return reports
}

func (a *adapter) readUnit(unit jsonfield.Object) (reports []payment.Report) {
	add := func(report payment.Report, known bool) {
		if at := slices.IndexFunc(reports, func(r payment.Report) bool { return r.Payment == report.Payment }); known && at >= 0 {
			reports[at].Facts = append(reports[at].Facts, report.Facts...)
		} else if known {
			reports = append(reports, report)
		}
	}
	payments := unit.Object("payments")
	authorizations := payments.Objects("authorizations", maxInUnit)
	for _, authorization := range authorizations {
		add(a.readAuthorization(authorization, unit))
	}
	for _, capture := range payments.Objects("captures", maxInUnit) {
		authorizationID := authorizationOf(capture)
		if authorizationID == "" && len(authorizations) == 1 {
			authorizationID = authorizations[0].Text("id")
		}
		add(a.readCapture(capture, authorizationID, unit))
	}
	for i, report := range reports {
		reports[i].Facts = slices.Concat(report.Facts, adjustments(unit.Lenient(), report))
	}
	return reports
}

// adjustments returns the breakdown of a unit's amount, if it adds up and a payment holds all of that amount.
func adjustments(unit jsonfield.Object, report payment.Report) []payment.Fact {
	breakdown := unit.Object("amount").Object("breakdown")
	if !breakdown.Has("item_total") {
		return nil
	}
	price, sizes := amountOf(breakdown, "item_total"), map[payment.AdjustmentKind]int64{}
	final := price.Units
	for name, kind := range breakdownKinds {
		if !breakdown.Has(name) {
			continue
		}
		size := amountOf(breakdown, name).Units
		if sizes[kind] += size; kind.Lowers() {
			size = -size
		}
		final += size
	}
	totals := new(payment.Payment).With(report.Facts).Totals("")
	facts := payment.Priced(price, sizes, 0)
	if unit.Err() != nil || !totals.Pays() || (money.Amount{Units: final, Currency: price.Currency}) != (money.Amount{Units: totals.Approved, Currency: totals.Currency}) ||
		(payment.Report{Payment: report.Payment, Facts: facts}).Validate() != nil {
		return nil
	}
	return facts
}

package razorpay

import (
	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const maxPromotions = 100

// A pricing works back from what was paid to the price before Razorpay changed it. Each step is taken only if the
// entities' figures add up, so whatever they leave unexplained still opens a review.
type pricing struct {
	price money.Amount
	sizes map[payment.AdjustmentKind]int64
}

// price returns the adjustments in the amount of an attempt that has money.
func (s sale) price(attempt payment.Fact) []payment.Fact {
	if !s.order.Has("amount") && !s.invoice.Has("amount") && !s.payment.Has("fee_bearer") {
		return nil
	}
	p, o := s.payment.Lenient(), s.order.Lenient()
	pr := pricing{attempt.Money(), map[payment.AdjustmentKind]int64{}}
	pr.takeOffFee(p, o)
	if !s.allowsParts() {
		pr.putBackOffer(p, o)
	}
	pr.takeOffTax(s.invoice.Lenient())
	pr.undoCheckout(o)

	// Only an invoice's event shows its tax, and only an order's shows the rest. The fuller price must win the merge.
	return payment.Priced(pr.price, pr.sizes, attempt.At+int64(len(pr.sizes)))
}

func (pr *pricing) undo(kind payment.AdjustmentKind, size int64) {
	if size == 0 {
		return
	}
	pr.sizes[kind] += size
	if kind.Lowers() {
		size = -size
	}
	pr.price.Units -= size
}

// amountOf returns an entity's amount, or 0 if that is in another currency.
func (pr *pricing) amountOf(entity jsonfield.Object) int64 {
	if entity.Currency("currency") != pr.price.Currency {
		return 0
	}
	return entity.Count("amount")
}

// takeOffFee finds what the customer bears of Razorpay's fee. That can be a part of it, and few events say who bears it.
// The fee is in rupees, whatever the payment's currency.
func (pr *pricing) takeOffFee(p, o jsonfield.Object) {
	fee, asked := p.Count("fee"), pr.amountOf(o)
	switch surplus := pr.price.Units - asked; {
	case pr.price.Currency != "INR" && p.Bool("international"), asked > 0 && surplus == 0:
	case asked > 0 && surplus > 0 && surplus <= fee:
		pr.undo(payment.Fee, surplus)
	case p.Text("fee_bearer") == "customer" && fee < pr.price.Units:
		pr.undo(payment.Fee, fee)
	}
}

func (s sale) allowsParts() bool {
	o := s.order.Lenient()
	return o.Bool("partial_payment") || o.Count("first_payment_min_amount") > 0 ||
		s.link.Lenient().Bool("accept_partial") || s.invoice.Lenient().Bool("partial_payment")
}

// putBackOffer finds an offer's discount. Razorpay states no size: it calls the order paid, with a smaller payment.
func (pr *pricing) putBackOffer(p, o jsonfield.Object) {
	asked, paid := pr.amountOf(o), o.Count("amount_paid")
	offered := o.Text("offer_id") != "" || p.Text("offer_id") != "" || gjson.GetBytes(o.Raw(), "offers.#").Int() > 0
	onlyPayment := paid <= pr.price.Units || paid == asked
	if offered && onlyPayment && o.Text("status") == "paid" && pr.price.Units < asked {
		pr.undo(payment.Discount, asked-pr.price.Units)
	}
}

// takeOffTax finds the tax that an invoice adds to its items, if the payment is for all of it.
func (pr *pricing) takeOffTax(invoice jsonfield.Object) {
	tax := invoice.Count("tax_amount")
	if pr.amountOf(invoice) == pr.price.Units && invoice.Has("gross_amount") && invoice.Count("gross_amount")+tax == pr.price.Units {
		pr.undo(payment.Tax, tax)
	}
}

// undoCheckout finds the coupons and shipping of Magic Checkout, which changes the order's own amount.
func (pr *pricing) undoCheckout(o jsonfield.Object) {
	var promotions int64
	for _, promotion := range o.Objects("promotions", maxPromotions) {
		promotions += promotion.Count("value")
	}
	items, shipping := o.Count("line_items_total"), o.Count("shipping_fee")
	if items > 0 && items+shipping-promotions == pr.price.Units && promotions+pr.sizes[payment.Discount] <= payment.MaxAmount {
		pr.undo(payment.Shipping, shipping)
		pr.undo(payment.Discount, promotions)
	}
}

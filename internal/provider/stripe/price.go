package stripe

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

type sizes = map[payment.AdjustmentKind]int64

// Several objects of one payment may state its price. The one that knows more wins, whichever event is the later, so
// these are the versions of a price's facts.
const (
	statedByIntent              = iota + 1
	statedBySubscriptionSession // it does not show what the customer's balance paid
	statedByInvoice
	statedBySession // an invoice that it creates only repeats it, and may be in the buyer's currency
)

// A price is in Stripe's units. The zero price explains nothing.
type price struct {
	before int64
	sizes  sizes
}

func (p price) final() int64 {
	final := p.before
	for kind, size := range p.sizes {
		final += direction(kind) * size
	}
	return final
}

func direction(kind payment.AdjustmentKind) int64 {
	if kind.Lowers() {
		return -1
	}
	return 1
}

// restated returns the facts of a price whose two ends are known in other units, or in another currency. The sizes
// are scaled to match, and the largest takes what rounding leaves over.
func (p price) restated(before, final money.Amount, statedBy, at int64) []payment.Fact {
	if p.sizes == nil || p.before < 0 || (p.before == 0) != (before.Units == 0) {
		return nil
	}
	scaled := price{before.Units, maps.Clone(p.sizes)}
	if p.before != before.Units || p.final() != final.Units {
		rate := (float64(before.Units) + float64(final.Units)) / max(float64(p.before)+float64(p.final()), 1)
		for kind, size := range p.sizes {
			scaled.sizes[kind] = int64(min(math.Round(float64(size)*rate), payment.MaxAmount))
		}
		largest := slices.MaxFunc(payment.AdjustmentKinds, func(a, b payment.AdjustmentKind) int { return cmp.Compare(p.sizes[a], p.sizes[b]) })
		if p.sizes[largest] == 0 {
			return nil
		}
		scaled.sizes[largest] += direction(largest) * (final.Units - scaled.final())
	}
	for _, size := range scaled.sizes {
		if size < 0 {
			return nil
		}
	}
	facts := payment.Priced(before, scaled.sizes, at)
	for i, fact := range facts {
		facts[i] = fact.WithVersion(statedBy)
	}
	return facts
}

// sessionPrice explains a Session's total by its subtotal, or not at all.
func (s snapshot) sessionPrice() price {
	if !s.Has("amount_subtotal") || !s.Has("amount_total") {
		return price{}
	}
	details := s.Object.Object("total_details")
	p := price{s.Count("amount_subtotal"), sizes{
		payment.Discount: details.Count("amount_discount"),
		payment.Shipping: details.Count("amount_shipping"),
		payment.Fee:      s.Object.Object("surcharge_cost").Count("amount_subtotal"),
	}}
	// The Session gives one sum for the tax that was added and the tax that its prices include.
	added := s.Count("amount_total") - p.final()
	if added < 0 || added > details.Count("amount_tax") {
		return price{}
	}
	p.sizes[payment.Tax] = added
	return p
}

// intentPrice reads amount_details. Those of an intent that Checkout or an invoice made lack the discounts, and do
// not say whether tax was added, so the Session or the invoice gives that price.
func (s snapshot) intentPrice() []payment.Fact {
	details := s.Object.Object("amount_details")
	p := price{sizes: sizes{payment.Tip: details.Object("tip").Count("amount"), payment.Fee: details.Object("surcharge").Count("amount")}}
	// A tip or a surcharge goes on top of the shop's own total, which has its tax and shipping in it already.
	if p.final() == 0 && !details.Has("error") {
		p.sizes[payment.Discount] = details.Count("discount_amount")
		p.sizes[payment.Tax] = details.Object("tax").Count("total_tax_amount")
		p.sizes[payment.Shipping] = details.Object("shipping").Count("amount")
	}
	maps.DeleteFunc(p.sizes, func(_ payment.AdjustmentKind, size int64) bool { return size == 0 })
	asked, received := s.Count("amount"), s.Count("amount_received")
	if len(p.sizes) == 0 || isMadeByStripe(s.Object) || 0 < received && received < asked { // a capture has details of its own
		return nil
	}
	final := max(asked, received)
	p.before = final - p.final()
	return p.restated(s.rounded(p.before), s.rounded(final), statedByIntent, s.at)
}

// isMadeByStripe reports whether an intent shows that it belongs to a Session or an invoice.
func isMadeByStripe(intent jsonfield.Object) bool {
	prefix, _, found := strings.Cut(intent.Object("payment_details").Text("order_reference"), "_")
	return intent.Has("invoice") || found && (prefix == "cs" || prefix == "in" || prefix == "prod")
}

// invoicePrice explains amount_due. A renewal's order is for the invoice's total, so its price starts there.
func (s snapshot) invoicePrice() []payment.Fact {
	total, due := signed(s.Object, "total"), s.Count("amount_due")
	p := price{total, sizes{}}
	if itemised := s.invoiceTotal(); itemised.sizes != nil && !isRenewal(s.Object) {
		p = itemised
	}
	// A credit note can be voided until the invoice is paid. One that leaves nothing to pay most often calls the order off.
	if notes := s.Count("pre_payment_credit_notes_amount"); s.Text("status") == "paid" && due > 0 {
		p.sizes[payment.Credit] = notes
	} else {
		due += notes
	}
	// The balance is what the customer owes. It rises when credit is used, or a small total is left for the next invoice.
	moved := signed(s.Object, "ending_balance") - signed(s.Object, "starting_balance")
	p.sizes[payment.Credit] += max(moved, 0)
	p.sizes[payment.Fee] = max(-moved, 0)
	if p.final() != due {
		return nil
	}
	return p.restated(s.rounded(p.before), s.rounded(due), statedByInvoice, s.at)
}

// invoiceTotal explains an invoice's total by its price before every discount, or not at all.
func (s snapshot) invoiceTotal() price {
	subtotal, total := signed(s.Object, "subtotal"), signed(s.Object, "total")
	grants := s.sum("total_pretax_credit_amounts", func(entry jsonfield.Object) bool { return entry.Text("type") != "discount" })
	p := price{sizes: sizes{
		payment.Discount: s.invoiceDiscounts() + grants,
		payment.Tax:      s.invoiceTax(),
		payment.Shipping: s.Count("amount_shipping"),
	}}
	if shipping := s.Object.Object("shipping_cost"); shipping.Has("amount_subtotal") {
		p.sizes[payment.Shipping] = shipping.Count("amount_subtotal")
	}
	if s.Has("discount") && !s.Has("total_discount_amounts") { // the oldest versions name the coupon, and no amount
		p.sizes[payment.Discount] = subtotal + p.final() - total
	}
	p.before = total - p.final()
	// The subtotal is after the discounts on single items, and the list of discounts has those too.
	if onItems := p.before - subtotal; onItems < 0 || onItems > p.sizes[payment.Discount] {
		return price{}
	}
	return p
}

func (s snapshot) invoiceDiscounts() int64 {
	return s.sum("total_discount_amounts", func(jsonfield.Object) bool { return true })
}

// invoiceTax returns the tax that an invoice adds to its prices.
func (s snapshot) invoiceTax() int64 {
	switch {
	case s.Has("total_taxes"):
		return s.sum("total_taxes", func(tax jsonfield.Object) bool { return tax.Text("tax_behavior") != "inclusive" })
	case s.Has("total_tax_amounts"): // before 2025-03-31
		return s.sum("total_tax_amounts", func(tax jsonfield.Object) bool { return !tax.Bool("inclusive") })
	default:
		return signed(s.Object, "tax")
	}
}

// sum adds up the amounts of some of a list's entries.
func (s snapshot) sum(list string, counts func(entry jsonfield.Object) bool) (sum int64) {
	for _, entry := range s.Objects(list, maxInvoiceEntries) {
		if counts(entry) {
			sum += signed(entry, "amount")
		}
	}
	return sum
}

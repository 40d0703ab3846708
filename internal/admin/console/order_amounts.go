package console

import (
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// An item is a refund or a dispute.
type item struct {
	payment  payment.Key
	kind, id string
}

// itemAmounts holds the latest amount that an event gave each item. A payment keeps only the newest fact on an item, and
// one that moves no money, such as a won dispute, need not have an amount.
type itemAmounts struct {
	owners  map[payment.Key]payment.Key // of aliases too
	amounts map[item]money.Amount
}

// lastAmounts takes events newest first.
func lastAmounts(view store.OrderView, events []event.Entry) itemAmounts {
	known := itemAmounts{map[payment.Key]payment.Key{}, map[item]money.Amount{}}
	for _, p := range view.Payments {
		for _, key := range p.Keys() {
			known.owners[key] = p.Key
		}
	}
	for _, e := range slices.Backward(events) {
		if e.Report == nil {
			continue
		}
		for _, fact := range slices.Concat(e.Displaced, e.Report.Facts) { // a displaced fact outlasts its own event
			if of, isItem := known.itemOf(e.Report.Key(e.Source), fact); isItem && fact.Amount > 0 {
				known.amounts[of] = fact.Money()
			}
		}
	}
	return known
}

func (k itemAmounts) itemOf(key payment.Key, fact payment.Fact) (item, bool) {
	if owner, found := k.owners[key]; found {
		key = owner
	}
	return item{key, partNames[fact.Kind], fact.ID}, slices.Contains(itemKinds, fact.Kind)
}

var itemKinds = []payment.Kind{payment.KindRefund, payment.KindDispute, payment.KindDisputeOutcome}

// fill gives an item's fact the known amount, if it has none.
func (k itemAmounts) fill(key payment.Key, fact payment.Fact) payment.Fact {
	if of, isItem := k.itemOf(key, fact); isItem && fact.Amount == 0 {
		fact.Amount, fact.Currency = k.amounts[of].Units, k.amounts[of].Currency
	}
	return fact
}

func (k itemAmounts) fillAll(payments []payment.Totals) []payment.Totals {
	for _, p := range payments {
		for _, items := range [][]payment.Fact{p.Refunds, p.Disputes} {
			for i := range items {
				items[i] = k.fill(p.Key, items[i])
			}
		}
	}
	return payments
}

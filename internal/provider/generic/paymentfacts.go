package generic

import (
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// factsObject holds the following fields in the built-in payload. At its top they could be a sender's own "tax" or
// "renewal", which must stay ignored.
const factsObject = "payment_facts"

const (
	fieldPriceBefore field = "price_before"
	fieldTrial       field = "trial"
	fieldRenewal     field = "renewal"
	fieldDelayed     field = "delayed"
)

var (
	flagFields = []field{fieldTrial, fieldRenewal, fieldDelayed}
	// Each kind of adjustment is a field of the same name.
	adjustmentFields = func() (all []field) {
		for _, kind := range payment.AdjustmentKinds {
			all = append(all, field(kind))
		}
		return all
	}()
	factFields = slices.Concat([]field{fieldPriceBefore}, adjustmentFields, flagFields)
)

// paymentFacts returns what an event about the payment itself says beyond its attempt.
func (p payload) paymentFacts(attempt payment.Fact, paymentID, orderID string) (facts []payment.Fact) {
	if p.strict && p.Has(factsObject) { // a path would go through an array, and find nothing
		p.Object.Object(factsObject)
	}
	if p.flag(fieldDelayed) {
		facts = append(facts, payment.Delayed())
	}
	renewal := p.flag(fieldRenewal)
	if renewal {
		if paymentID == orderID { // the first payment may go by that id, and would be taken off its order
			p.fail(fieldRenewal, "needs a payment id that is not the order's id")
		}
		facts = append(facts, payment.Renewal())
	}
	if attempt.Stage != payment.StageAuthorized && attempt.Stage != payment.StageSucceeded {
		return facts // the price may still change, and no later event could take an adjustment away
	}

	facts = append(facts, p.price(attempt)...)
	if p.flag(fieldTrial) && attempt.Amount == 0 && !renewal {
		if orderID == "" {
			p.fail(fieldTrial, "needs the order's id in the same event")
		}
		facts = append(facts, payment.Trial(orderID))
	}
	if orderID == "" && !renewal {
		facts = append(facts, payment.UnusedKeys(p.unusedKeys())...)
	}
	return facts
}

// price does not compare the final price with the attempt's amount, which a partial capture or a shortfall makes smaller.
func (p payload) price(attempt payment.Fact) []payment.Fact {
	amountOf := func(f field) (units int64) {
		if holder, name, found := p.find(f); found {
			units = p.readAmount(holder, name, attempt.Currency)
		}
		return units
	}
	before := amountOf(fieldPriceBefore)
	final, sizes := before, map[payment.AdjustmentKind]int64{}
	for _, kind := range payment.AdjustmentKinds {
		size := min(amountOf(field(kind)), payment.MaxAmount+1) // still out of range, and the sum cannot overflow
		if size == 0 {
			continue
		}
		sizes[kind] = size
		if kind.Lowers() {
			size = -size
		}
		final += size
	}
	if len(sizes) == 0 {
		return nil
	}
	p.require(fieldPriceBefore)
	if final < 0 {
		p.fail(fieldPriceBefore, "comes to less than 0 with its adjustments")
	}
	facts := payment.Priced(money.Amount{Units: before, Currency: attempt.Currency}, sizes, attempt.At)
	if attempt.Numbered {
		for i := range facts {
			facts[i] = facts[i].WithVersion(attempt.Version)
		}
	}
	return facts
}

// flag reads a field that is true or false, or that its mapping compares with some values.
func (p payload) flag(f field) bool {
	holder, name, found := p.find(f)
	switch {
	case !found:
		return false
	case p.layout[f].trueIf != nil:
		return slices.Contains(p.layout[f].trueIf, holder.Scalar(name))
	case p.strict:
		return holder.Bool(name)
	}
	value := strings.ToLower(holder.Scalar(name))
	if !slices.Contains([]string{"true", "false", "1", "0"}, value) {
		holder.Fail(name, "is neither true nor false")
	}
	return value == "true" || value == "1"
}

// unusedKeys returns the names beside the place of the order's id that could hold one, and have no other meaning.
func (p payload) unusedKeys() []string {
	if !p.layout.has(fieldOrder) {
		return nil
	}
	wanted := p.layout[fieldOrder].source[0]
	parent := wanted[:len(wanted)-1]
	holder, _ := p.Follow(wanted)
	return slices.DeleteFunc(holder.Names(), func(name string) bool {
		sibling := append(slices.Clip(parent), name)
		return !holder.HasID(name) || slices.ContainsFunc(fields, func(f field) bool { return p.layout[f].has(sibling) })
	})
}

package order

import (
	"fmt"
	"slices"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Each event of a payment loads and derives all the orders that the payment names, so these are limited.
// A real payment names one order, and has an alias or two.
const (
	MaxOrdersOfPayment  = 100
	MaxAliasesOfPayment = 100
)

// CheckLimits returns an error if merging a report would take its payment past a limit.
func (v *View) CheckLimits(source string, report payment.Report) error {
	p := v.Payment(report.Key(source))
	orders, aliases := report.Orders(), report.Aliases()
	for _, id := range report.Aliases() {
		if alias := v.row(p.Key.WithID(id)); alias != p {
			orders, aliases = append(orders, alias.Orders()...), append(aliases, alias.Aliases()...)
		}
	}
	// Each declined try at one payment can add an alias. Those must not shut out the try that succeeds.
	maxAliases := MaxAliasesOfPayment
	if report.TellsOfMoney() {
		maxAliases *= 2
	}
	switch {
	case growsPast(MaxOrdersOfPayment, p.Orders(), orders):
		return fmt.Errorf("its payment would name more than %d orders; does the sender give each payment an id of its own?", MaxOrdersOfPayment)
	case growsPast(maxAliases, p.Aliases(), aliases):
		return fmt.Errorf("its payment would have more than %d other ids", maxAliases)
	}
	return nil
}

// growsPast reports whether adding ids to a set makes it larger, and larger than a limit.
func growsPast(limit int, set, added []string) bool {
	added = slices.DeleteFunc(added, func(id string) bool { return slices.Contains(set, id) })
	slices.Sort(added)
	return len(added) > 0 && len(set)+len(slices.Compact(added)) > limit
}

package order

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// An Import is an order with its payments, as another system knew them.
type Import struct {
	OrderID string
	Registration
	Payments []ImportedPayment
}

// An ImportedPayment has running totals in its order's currency. Its times are Unix microseconds, or 0.
type ImportedPayment struct {
	Key                payment.Key
	Captured, Refunded int64
	PaidAt             int64
	AsOf               int64 // if 0, the time of the payment's first import
}

// An ImportConflict is why an import contradicts what is stored.
type ImportConflict struct {
	Payment int    // the index of the payment at fault, or -1
	Field   string // its name in the API
	Detail  string
}

func (c ImportConflict) Error() string { return c.Detail }

// An ImportChange is what an import adds. It is empty for a repeat.
type ImportChange struct {
	Terms   *Terms
	Reports []StoredReport
}

// Import returns what an import adds. It never changes a registered total, since a file can be older than the database.
func (v *View) Import(in Import, now time.Time) (change ImportChange, _ error) {
	o := v.Order(in.OrderID)
	if o.Registered() && !o.wasRegisteredWith(in.Amount, in.Currency) {
		conflict := ImportConflict{-1, "amount", "the order is registered with " + money.Format(*o.Amount, o.Currency)}
		if in.Currency != o.Currency {
			conflict.Field = "currency"
		}
		return change, conflict
	}
	terms, err := o.Register(in.Registration, false, now)
	if err != nil {
		return change, err
	}
	change.Terms = terms

	seen := map[*payment.Payment]string{}
	for i, imported := range in.Payments {
		p := v.Payment(imported.Key)
		if other, twice := seen[p]; twice {
			return ImportChange{}, ImportConflict{i, "id", fmt.Sprintf("it is the same payment as %s", other)}
		}
		seen[p] = imported.Key.ID

		facts, conflict := in.factsOf(imported, p, now)
		if conflict != nil {
			conflict.Payment = i
			return ImportChange{}, *conflict
		}
		if facts != nil {
			change.Reports = append(change.Reports, StoredReport{Source: p.Key.Source, Report: payment.Report{Payment: p.Key.ID, Facts: facts}})
		}
	}
	return change, nil
}

// wasRegisteredWith reports whether a total is the order's, or was before its amendments.
func (o *Order) wasRegisteredWith(amount int64, currency string) bool {
	amended := o.Terms.Amendments
	return currency == o.Currency && (amount == *o.Amount || len(amended) > 0 && amount == amended[0].From)
}

// factsOf returns the facts that one of the import's payments adds to the stored one, if any.
func (in Import) factsOf(imported ImportedPayment, p *payment.Payment, now time.Time) ([]payment.Fact, *ImportConflict) {
	stage := payment.StagePending
	if imported.Captured > 0 || in.Amount == 0 {
		stage = payment.StageSucceeded
	}
	amount := func(units int64) money.Amount { return money.Amount{Units: units, Currency: in.Currency} }
	before := p.Imported()
	fact := payment.Imported(stage, amount(imported.Captured), amount(imported.Refunded), imported.PaidAt, cmp.Or(imported.AsOf, before.At, now.UnixMicro()))

	switch stored := p.Totals(""); {
	case fact.WithVersion(before.Version) == before && p.Names(in.OrderID): // also if an operator has moved it since
		return nil, nil
	case p.OrderID != "" && p.OrderID != in.OrderID:
		return nil, &ImportConflict{Field: "id", Detail: "the payment counts for the order " + p.OrderID}
	case stored.Currency != "" && stored.Currency != in.Currency && p.Totals(in.Currency).Currency != in.Currency:
		return nil, &ImportConflict{Field: "id", Detail: "the payment is in " + stored.Currency}
	case imported.AsOf == 0 && before.Kind != "" && (fact.Captured != before.Captured || fact.Amount != before.Amount) && p.HasSingleItems():
		return nil, &ImportConflict{Field: "refunded", Detail: "the totals differ from the imported ones, and the provider has reported refunds or captures too; " +
			"say as of what time they hold, or that money could count twice"}
	}
	// An assignment, since an order reference would not count for a subscription's renewal.
	facts := append([]payment.Fact{fact.WithVersion(payment.NextRevision(before.Version, now))}, p.Assignment(in.OrderID, now)...)
	if stage == payment.StagePending { // a hold, most likely
		facts = append(facts, payment.Delayed())
	}
	return facts, nil
}

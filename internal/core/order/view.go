package order

import (
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Scope names the payments and orders that a transaction loads and may change.
type Scope struct {
	Payments []payment.Key
	Orders   []string
}

// AddReport adds all that a report can change.
func (s *Scope) AddReport(source string, report payment.Report) {
	s.Payments = append(s.Payments, report.Keys(source)...)
	s.Orders = append(s.Orders, report.Orders()...)
}

// With returns the scope and another, joined.
func (s Scope) With(other Scope) Scope {
	return Scope{slices.Concat(s.Payments, other.Payments), slices.Concat(s.Orders, other.Orders)}
}

// IsEmpty reports whether the scope names nothing.
func (s Scope) IsEmpty() bool { return len(s.Payments)+len(s.Orders) == 0 }

// Rows is what the store has for a scope. Of two rows with one key, the later counts.
type Rows struct {
	// Scope is what was looked for, with the orders that its payments name. A key without a row is new.
	Scope    Scope
	Payments []*payment.Payment // those of the scope, and its orders' other payments
	Orders   []*Order
}

// A View reads the payments and orders of a [WorkingSet]. What it returns must not be changed.
//
// A key outside the loaded scope reads as new, and is noted in [View.Missing]. The engine then discards the
// result and starts again with a wider scope, so a row that was not loaded is never taken for a new one.
type View struct {
	payments map[payment.Key]*payment.Payment
	orders   map[string]*Order
	inScope  map[payment.Key]bool
	missing  Scope
	byOrder  map[string][]*payment.Payment // nil after a change, until it is needed
}

// Missing returns the keys that were used and had not been loaded.
func (v *View) Missing() Scope { return v.missing }

// Order returns an order, which need not exist.
func (v *View) Order(id string) *Order {
	if v.orders[id] == nil {
		v.orders[id] = &Order{ID: id}
		if id != "" {
			v.missing.Orders = append(v.missing.Orders, id)
		}
	}
	return v.orders[id]
}

// Payment returns the payment that a key names, directly or as an alias.
func (v *View) Payment(key payment.Key) *payment.Payment {
	p := v.row(key)
	for p.AliasOf != "" {
		p = v.row(key.WithID(p.AliasOf))
	}
	return p
}

// row returns a payment or an alias.
func (v *View) row(key payment.Key) *payment.Payment {
	if !v.inScope[key] {
		v.inScope[key] = true
		v.missing.Payments = append(v.missing.Payments, key)
	}
	if v.payments[key] == nil {
		v.payments[key] = &payment.Payment{Key: key}
	}
	return v.payments[key]
}

// PaymentsOf returns the payments that count for an order, sorted by key.
func (v *View) PaymentsOf(orderID string) []*payment.Payment {
	if v.byOrder == nil {
		v.byOrder = make(map[string][]*payment.Payment, len(v.orders))
		for _, p := range v.payments {
			if p.OrderID != "" {
				v.byOrder[p.OrderID] = append(v.byOrder[p.OrderID], p)
			}
		}
	}
	return sortedByKey(slices.Clone(v.byOrder[v.Order(orderID).ID]))
}

// Reserved reports whether a payment that is under way keeps others off an order.
func (v *View) Reserved(orderID string, now time.Time) bool {
	return v.ReservedElsewhere(orderID, "", now)
}

// ReservedElsewhere is [View.Reserved] for the payments of all sources but one.
func (v *View) ReservedElsewhere(orderID, source string, now time.Time) bool {
	return slices.ContainsFunc(v.PaymentsOf(orderID), func(p *payment.Payment) bool { return p.Key.Source != source && p.Reserves(now) })
}

// NewFacts is [payment.Payment.NewFacts] with the answer's new aliases. Those alone are worth recording only
// if something is stored under one of them.
func (v *View) NewFacts(source string, answer payment.Report, confirm bool) []payment.Fact {
	p := v.Payment(answer.Key(source))
	facts := p.NewFacts(answer, confirm)
	worthRecording := slices.ContainsFunc(facts, func(f payment.Fact) bool { return f.Kind != payment.KindReference })
	for _, id := range answer.Aliases() {
		if alias := v.row(p.Key.WithID(id)); alias != p && alias.AliasOf == "" {
			facts = append(facts, payment.Alias(id))
			worthRecording = worthRecording || len(alias.Facts) > 0
		}
	}
	if !worthRecording {
		return nil
	}
	return facts
}

func sortedByKey(payments []*payment.Payment) []*payment.Payment {
	slices.SortFunc(payments, func(a, b *payment.Payment) int { return a.Key.Compare(b.Key) })
	return payments
}

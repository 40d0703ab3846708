package order

import (
	"maps"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Policy holds the operator's choices that the rules obey.
type Policy struct {
	// CreateUnknownOrders makes an unregistered order from its first payment, instead of holding the money.
	CreateUnknownOrders bool
	// CutOver is when Tillwire took shipping over from another system, in Unix microseconds, or 0.
	CutOver int64
}

// A WorkingSet holds the payments and orders of one transaction while its events are applied. First all events
// are merged, and then [WorkingSet.Derive] derives each order that they touched, once.
type WorkingSet struct {
	View
	policy      Policy
	changed     map[payment.Key]*payment.Payment
	touched     map[string]*Order
	republished map[string]bool
	guards      map[string]Guard
	restored    map[string][]Change
}

// NewWorkingSet returns a working set that owns the rows.
func NewWorkingSet(policy Policy, rows Rows) *WorkingSet {
	w := &WorkingSet{
		View: View{
			payments: make(map[payment.Key]*payment.Payment, len(rows.Scope.Payments)),
			orders:   make(map[string]*Order, len(rows.Scope.Orders)),
			inScope:  make(map[payment.Key]bool, len(rows.Scope.Payments)),
		},
		policy:      policy,
		changed:     map[payment.Key]*payment.Payment{},
		touched:     map[string]*Order{},
		republished: map[string]bool{},
		guards:      map[string]Guard{},
		restored:    map[string][]Change{},
	}
	for _, p := range rows.Payments {
		w.payments[p.Key] = p
	}
	for _, o := range rows.Orders {
		w.orders[o.ID] = o
	}
	for _, key := range rows.Scope.Payments {
		w.inScope[key] = true
	}
	for _, id := range rows.Scope.Orders {
		if w.orders[id] == nil {
			w.orders[id] = &Order{ID: id}
		}
	}
	return w
}

// Merge merges what an event says about a payment, and reports whether that was news.
func (w *WorkingSet) Merge(source string, report payment.Report) bool {
	p := w.Payment(report.Key(source))
	kept, news := p.Merge(w.joinAliases(p, report))
	if kept {
		w.paymentChanged(p)
	}
	return news
}

// paymentChanged touches the orders that a payment names, and tells each whether it counts for another.
func (w *WorkingSet) paymentChanged(p *payment.Payment) {
	w.changed[p.Key], w.byOrder = p, nil
	contested := p.OtherOrders()
	for _, id := range p.Orders() {
		o := w.touch(id)
		o.Contested = withoutKey(o.Contested, p.Key)
		if slices.Contains(contested, id) {
			o.Contested = withKey(o.Contested, p.Key)
		}
	}
}

// reset empties a payment or an alias.
func (w *WorkingSet) reset(key payment.Key) {
	p := w.row(key)
	for _, id := range p.Orders() {
		o := w.touch(id)
		o.Contested = withoutKey(o.Contested, key)
	}
	*p = payment.Payment{Key: key}
	w.changed[key], w.byOrder = p, nil
}

func (w *WorkingSet) touch(id string) *Order {
	w.touched[id] = w.Order(id)
	return w.touched[id]
}

// SetTerms takes the shop's terms for an order, and reports whether they were newer than the ones it had.
func (w *WorkingSet) SetTerms(orderID string, terms Terms) bool {
	if terms.Revision <= w.Order(orderID).Terms.Revision {
		return false
	}
	w.touch(orderID).Terms = terms
	return true
}

// AddDecision takes an operator's decision on an order, and reports whether it was new.
func (w *WorkingSet) AddDecision(orderID string, decision Decision) bool {
	o := w.Order(orderID)
	at, known := slices.BinarySearchFunc(o.Decisions, decision, compareDecisions)
	if !known {
		w.touch(orderID).Decisions = slices.Insert(o.Decisions, at, decision)
	}
	return !known
}

// Republish makes the next derivation of an order record a change, even if nothing has changed.
func (w *WorkingSet) Republish(orderID string) {
	w.touch(orderID)
	w.republished[orderID] = true
}

// Touched returns the ids of the orders that the next [WorkingSet.Derive] will derive, sorted.
func (w *WorkingSet) Touched() []string { return slices.Sorted(maps.Keys(w.touched)) }

// A Derivation is what became of one order.
type Derivation struct {
	Order          *Order
	From           Snapshot
	Changes        []Change
	Opened, Closed []Review
	Restored       []Change // they were published before a restore, and only go back into the history
	counted        []payment.Key
}

// Derive derives each order that was touched since the last call, in the order of their ids.
func (w *WorkingSet) Derive(now time.Time) []Derivation {
	derivations := w.SkipDerive()
	for i, d := range derivations {
		if id := d.Order.ID; w.guards[id] != Postpone {
			derivations[i] = d.Order.derive(w.PaymentsOf(id), w.policy, w.republished[id], w.guards[id], now)
		}
	}
	clear(w.republished)
	clear(w.guards)
	return derivations
}

// SkipDerive takes the place of [WorkingSet.Derive] while facts are known to be missing. It returns the touched
// orders, with their new terms and decisions, and changes no status.
func (w *WorkingSet) SkipDerive() []Derivation {
	defer clear(w.touched)
	defer clear(w.restored)
	derivations := make([]Derivation, 0, len(w.touched))
	for _, id := range w.Touched() {
		derivations = append(derivations, Derivation{Order: w.touched[id], From: w.touched[id].Snapshot(), Restored: w.restored[id]})
	}
	return derivations
}

// ChangedPayments returns the payments that changed since the last call, in the order of their keys.
func (w *WorkingSet) ChangedPayments() []*payment.Payment {
	defer clear(w.changed)
	return sortedByKey(slices.Collect(maps.Values(w.changed)))
}

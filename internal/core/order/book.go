package order

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Policy holds the operator's choices that the rules obey.
type Policy struct {
	// CreateUnknownOrders makes an unregistered order from its first payment, instead of holding the money.
	CreateUnknownOrders bool
}

// A Book holds payments and orders while events are applied to them. Whatever it is asked for and was not
// given, it takes to be new. So the caller first adds all that is stored of the payments that the events
// name, of the orders that those name, and of those orders' other payments.
type Book struct {
	policy   Policy
	payments map[PaymentKey]*Payment
	orders   map[string]*Order
	changed  map[PaymentKey]*Payment
	touched  map[string]*Order
	restated map[string]bool
}

// NewBook returns an empty book.
func NewBook(policy Policy) *Book {
	return &Book{
		policy:   policy,
		payments: map[PaymentKey]*Payment{},
		orders:   map[string]*Order{},
		changed:  map[PaymentKey]*Payment{},
		touched:  map[string]*Order{},
		restated: map[string]bool{},
	}
}

// AddPayment adds a stored payment, unless the book already has it.
func (b *Book) AddPayment(payment *Payment) {
	if b.payments[payment.Key] == nil {
		b.payments[payment.Key] = payment
	}
}

// AddOrder adds a stored order, unless the book already has it.
func (b *Book) AddOrder(order *Order) {
	if b.orders[order.ID] == nil {
		b.orders[order.ID] = order
	}
}

// Order returns an order, which need not exist.
func (b *Book) Order(id string) *Order {
	if b.orders[id] == nil {
		b.orders[id] = &Order{ID: id}
	}
	return b.orders[id]
}

// Payment returns the payment that a key names, directly or as an alias.
func (b *Book) Payment(key PaymentKey) *Payment {
	payment := b.row(key)
	for payment.JoinedTo != "" {
		payment = b.row(PaymentKey{key.Source, payment.JoinedTo})
	}
	return payment
}

func (b *Book) row(key PaymentKey) *Payment {
	if b.payments[key] == nil {
		b.payments[key] = &Payment{Key: key}
	}
	return b.payments[key]
}

// Report merges what an event says about a payment, and reports whether that was news.
func (b *Book) Report(source string, report Report) bool {
	payment := b.Payment(PaymentKey{source, report.Payment})
	words, earlierOwner := b.joinAliases(payment, report.Facts)
	kept, news := payment.Facts.Merge(words)
	if !kept {
		return false
	}
	payment.Owner = cmp.Or(payment.assignment().ID, payment.Owner, earlierOwner)
	if named := payment.Orders(); payment.Owner == "" && len(named) > 0 {
		payment.Owner = named[0]
	}
	b.paymentChanged(payment)
	return news
}

// joinAliases points the payment's new aliases at it. It returns the words to merge, which include all that
// was known under those aliases, and the order that they counted for. An alias that already belongs to
// another payment stays there: joining two real payments would hide a double charge.
func (b *Book) joinAliases(payment *Payment, facts []Fact) (words []Fact, owner string) {
	for _, fact := range facts {
		if fact.Kind == Alias {
			alias := b.row(PaymentKey{payment.Key.Source, fact.ID})
			if alias == payment || alias.JoinedTo != "" {
				continue
			}
			words = append(words, alias.Facts...)
			if alias.Owner != "" {
				owner = alias.Owner
			}
			b.Forget(alias.Key)
			alias.JoinedTo = payment.Key.ID
		}
		words = append(words, fact)
	}
	return words, owner
}

func (b *Book) paymentChanged(payment *Payment) {
	b.changed[payment.Key] = payment
	contested := payment.contested()
	for _, id := range payment.Orders() {
		order := b.touch(id)
		if order.Contested = withoutKey(order.Contested, payment.Key); contested && id != payment.Owner {
			order.Contested = withKey(order.Contested, payment.Key)
		}
	}
}

// Forget empties a payment or an alias, so that it can be built again from its events.
func (b *Book) Forget(key PaymentKey) {
	payment := b.row(key)
	for _, id := range payment.Orders() {
		order := b.touch(id)
		order.Contested = withoutKey(order.Contested, key)
	}
	*payment = Payment{Key: key}
	b.changed[key] = payment
}

// PaymentsOf returns the payments that count for an order, sorted by key.
func (b *Book) PaymentsOf(orderID string) []*Payment {
	return sortedByKey(slices.DeleteFunc(slices.Collect(maps.Values(b.payments)), func(p *Payment) bool { return p.Owner != orderID }))
}

// Reserved reports whether a payment that is under way keeps others off an order.
func (b *Book) Reserved(orderID string, now time.Time) bool {
	return slices.ContainsFunc(b.PaymentsOf(orderID), func(p *Payment) bool { return p.reserves(now) })
}

// ReservedElsewhere is [Book.Reserved] for the payments of all sources but one.
func (b *Book) ReservedElsewhere(orderID, source string, now time.Time) bool {
	return slices.ContainsFunc(b.PaymentsOf(orderID), func(p *Payment) bool { return p.Key.Source != source && p.reserves(now) })
}

func (b *Book) touch(id string) *Order {
	b.touched[id] = b.Order(id)
	return b.touched[id]
}

// State takes the shop's terms for an order, and reports whether they were newer than the ones it had.
func (b *Book) State(orderID string, terms Terms) bool {
	if terms.Revision <= b.Order(orderID).Terms.Revision {
		return false
	}
	b.touch(orderID).Terms = terms
	return true
}

// Decide takes an operator's decision on an order, and reports whether it was new.
func (b *Book) Decide(orderID string, decision Decision) bool {
	order := b.Order(orderID)
	at, known := slices.BinarySearchFunc(order.Decisions, decision, compareDecisions)
	if !known {
		b.touch(orderID).Decisions = slices.Insert(order.Decisions, at, decision)
	}
	return !known
}

// Restate has the next settlement tell where an order stands, whether or not it changes.
func (b *Book) Restate(orderID string) {
	b.touch(orderID)
	b.restated[orderID] = true
}

// A Settlement is what became of one order.
type Settlement struct {
	Order          *Order
	From           Position
	Changes        []Change
	Opened, Closed []Review
}

// Settle derives each order that was touched since the last call, once, and in the order of their ids.
func (b *Book) Settle(now time.Time) []Settlement {
	owned := make(map[string][]*Payment, len(b.touched))
	for _, payment := range b.payments {
		if b.touched[payment.Owner] != nil {
			owned[payment.Owner] = append(owned[payment.Owner], payment)
		}
	}
	settlements := make([]Settlement, 0, len(b.touched))
	for _, id := range slices.Sorted(maps.Keys(b.touched)) {
		settlements = append(settlements, b.touched[id].settle(sortedByKey(owned[id]), b.policy, b.restated[id], now))
	}
	clear(b.touched)
	clear(b.restated)
	return settlements
}

// Postpone is [Book.Settle] for when some facts are known to be missing: it returns the touched orders
// with what they were told, and derives nothing.
func (b *Book) Postpone() []Settlement {
	var settlements []Settlement
	for _, id := range slices.Sorted(maps.Keys(b.touched)) {
		settlements = append(settlements, Settlement{Order: b.touched[id], From: b.touched[id].Position()})
	}
	clear(b.touched)
	return settlements
}

// ChangedPayments returns the payments that changed since the last call, in the order of their keys.
func (b *Book) ChangedPayments() []*Payment {
	defer clear(b.changed)
	return sortedByKey(slices.Collect(maps.Values(b.changed)))
}

func sortedByKey(payments []*Payment) []*Payment {
	slices.SortFunc(payments, func(a, b *Payment) int { return a.Key.Compare(b.Key) })
	return payments
}

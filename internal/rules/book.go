package rules

import (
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
}

// NewBook returns an empty book.
func NewBook(policy Policy) *Book {
	return &Book{
		policy:   policy,
		payments: map[PaymentKey]*Payment{},
		orders:   map[string]*Order{},
		changed:  map[PaymentKey]*Payment{},
		touched:  map[string]*Order{},
	}
}

// AddPayment adds a stored payment, unless the book already has it.
func (b *Book) AddPayment(payment *Payment) {
	if b.payments[payment.Key] == nil {
		b.payments[payment.Key] = payment
	}
}

// AddOrder adds a stored order.
func (b *Book) AddOrder(order *Order) { b.orders[order.ID] = order }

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
	if payment.Owner == "" {
		payment.Owner = earlierOwner
	}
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
			for _, id := range alias.Orders() {
				order := b.touch(id)
				order.Contested = slices.DeleteFunc(order.Contested, func(key PaymentKey) bool { return key == alias.Key })
			}
			*alias = Payment{Key: alias.Key, JoinedTo: payment.Key.ID}
			b.changed[alias.Key] = alias
		}
		words = append(words, fact)
	}
	return words, owner
}

func (b *Book) paymentChanged(payment *Payment) {
	b.changed[payment.Key] = payment
	for _, id := range payment.Orders() {
		if order := b.touch(id); id != payment.Owner {
			order.Contested = withKey(order.Contested, payment.Key)
		}
	}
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

// A Settlement is what became of one order.
type Settlement struct {
	Order          *Order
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
		settlements = append(settlements, b.touched[id].settle(sortedByKey(owned[id]), b.policy, now))
	}
	clear(b.touched)
	return settlements
}

// ChangedPayments returns the payments that must be stored, in the order of their keys.
func (b *Book) ChangedPayments() []*Payment {
	return sortedByKey(slices.Collect(maps.Values(b.changed)))
}

func sortedByKey(payments []*Payment) []*Payment {
	slices.SortFunc(payments, func(a, b *Payment) int { return a.Key.Compare(b.Key) })
	return payments
}

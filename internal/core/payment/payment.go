// Package payment merges what providers say about a payment, and adds it up. It does no I/O and reads no clock.
//
// An adapter turns an event into a [Report] of [Fact]s. Facts merge into a [Payment] with the same result in
// any arrival order (merge.go), and [Payment.Totals] adds them up. kinds.go has a table of all that varies by
// kind of fact. Each subject has a file with its constructors and its rules: attempt.go, refunds.go,
// disputes.go, price.go, links.go, aliases.go, confirmation.go, successtime.go and imported.go.
package payment

import (
	"cmp"
	"slices"
	"time"
)

// Key names a payment. Source is the namespace in which the provider's ids are unique.
type Key struct {
	Source string
	ID     string
}

// Compare orders keys. Every writer locks payments in this order.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Source, other.Source), cmp.Compare(k.ID, other.ID))
}

// WithID returns the key of another payment of the same source.
func (k Key) WithID(id string) Key { return Key{k.Source, id} }

// A Payment is one attempt to pay, with its captures, refunds and disputes.
type Payment struct {
	Key Key
	// OrderID is the order that the payment counts for: the one that an operator assigned, or else a renewal's
	// own, or else the first that an event named. Empty until there is one.
	OrderID string
	// AliasOf is set when Key turned out to be an alias. It is the id of the payment that has the facts.
	AliasOf string
	Facts   Facts
}

// Merge is [Facts.Merge], and then chooses the payment's order. If the payment has none yet, it prefers
// aliasOrder, which is the order that the facts counted for while they were stored under an alias.
func (p *Payment) Merge(facts []Fact, aliasOrder string) (kept, news bool) {
	if kept, news = p.Facts.Merge(facts); !kept {
		return false, false
	}
	if renewal, found := p.Renewal(); found {
		p.OrderID = cmp.Or(p.assignment().ID, renewal.ID)
		return true, news
	}
	p.OrderID = cmp.Or(p.assignment().ID, p.OrderID, aliasOrder)
	if named := p.Orders(); p.OrderID == "" && len(named) > 0 {
		p.OrderID = named[0]
	}
	return true, news
}

// With returns a copy of p with facts merged in.
func (p *Payment) With(facts []Fact) *Payment {
	after := &Payment{Key: p.Key, OrderID: p.OrderID, AliasOf: p.AliasOf, Facts: slices.Clone(p.Facts)}
	after.Merge(facts, "")
	return after
}

// NextRevision returns the number that follows last. It is based on the clock, so that it keeps rising even
// when a restored database has lost the latest revisions.
func NextRevision(last int64, now time.Time) int64 { return max(last+1, now.UnixMicro()) }

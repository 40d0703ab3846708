package order

import (
	"maps"
	"slices"
)

// A NetChange is what several derivations of one order come to.
type NetChange struct {
	OrderID        string
	From, To       Snapshot
	Opened, Closed []Review
}

// NetChanges adds derivations up, by order id.
type NetChanges map[string]*NetChange

// Add takes the derivations of one transaction.
func (n NetChanges) Add(derivations []Derivation) {
	for _, d := range derivations {
		change := n[d.Order.ID]
		if change == nil {
			change = &NetChange{OrderID: d.Order.ID, From: d.From}
			n[d.Order.ID] = change
		}
		// A review that opens and closes again, or the other way round, is no change.
		opened := slices.Concat(reviewsNotIn(change.Opened, d.Closed), reviewsNotIn(d.Opened, change.Closed))
		closed := slices.Concat(reviewsNotIn(change.Closed, d.Opened), reviewsNotIn(d.Closed, change.Opened))
		change.To, change.Opened, change.Closed = d.Order.Snapshot(), opened, closed
	}
}

// List returns the orders whose status, money or reviews ended up different, sorted by id.
func (n NetChanges) List() (changes []NetChange) {
	for _, id := range slices.Sorted(maps.Keys(n)) {
		if c := n[id]; c.From != c.To || len(c.Opened)+len(c.Closed) > 0 {
			changes = append(changes, *c)
		}
	}
	return changes
}

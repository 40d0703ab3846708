package engine

import (
	"context"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A node is an event, a payment or an order. Exactly one field is set.
type node struct {
	event   event.Key
	payment payment.Key
	order   string
}

// disjointSets is a union-find structure. It maps a node to its parent, and a root to nothing.
type disjointSets map[node]node

func (s disjointSets) root(n node) node {
	root := n
	for parent, ok := s[root]; ok; parent, ok = s[root] {
		root = parent
	}
	for n != root {
		n, s[n] = s[n], root
	}
	return root
}

func (s disjointSets) join(n node, scope order.Scope) {
	link := func(other node) {
		if a, b := s.root(n), s.root(other); a != b {
			s[a] = b
		}
	}
	for _, key := range scope.Payments {
		link(node{payment: key})
	}
	for _, id := range scope.Orders {
		link(node{order: id})
	}
}

// groupByOrders splits events into groups, so that no two groups have an event id, a payment or an order in
// common. The groups, and the events in each, keep their order.
func (e *Engine) groupByOrders(ctx context.Context, events []*event.Event) ([][]*event.Event, error) {
	sets := disjointSets{}
	var payments []payment.Key
	for _, each := range events {
		var scope order.Scope
		each.AddTo(&scope)
		sets.join(node{event: each.Key}, scope)
		payments = append(payments, scope.Payments...)
	}

	// A refund names only its payment, so its order is in the stored payment.
	linkStored := func(keys []payment.Key) error {
		return e.View(ctx, order.Scope{Payments: keys}, func(view *order.View, _ time.Time) {
			for _, key := range keys {
				p := view.Payment(key)
				sets.join(node{payment: key}, order.Scope{Payments: []payment.Key{p.Key}, Orders: p.Orders()})
			}
		})
	}
	for keys := range slices.Chunk(payments, eventsPerTransaction) {
		// The group of a damaged row will fail in the same way, and is then left out.
		if err := IsolateWith(reported(), keys, linkStored, func(payment.Key, error) error { return nil }); err != nil {
			return nil, err
		}
	}

	var groups [][]*event.Event
	index := map[node]int{}
	for _, each := range events {
		root := sets.root(node{event: each.Key})
		if _, found := index[root]; !found {
			index[root], groups = len(groups), append(groups, nil)
		}
		groups[index[root]] = append(groups[index[root]], each)
	}
	return groups, nil
}

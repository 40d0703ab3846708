// Package permute gives tests every order in which some events can arrive. It needs none of the harness's servers.
package permute

import "slices"

// All returns every order of the items, the given one first.
func All[T any](items []T) (orders [][]T) {
	if len(items) < 2 {
		return [][]T{items}
	}
	for at, first := range items {
		for _, rest := range All(slices.Concat(items[:at], items[at+1:])) {
			orders = append(orders, append([]T{first}, rest...))
		}
	}
	return orders
}

// Package load makes the benchmark's traffic: Stripe events for a run of orders, repeated and shuffled.
package load

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// What every order costs.
const (
	Amount   = 5000
	Currency = "USD"
)

const (
	duplicateShare = 0.1
	shuffledShare  = 0.1
	hotShare       = 0.1
	hotOrders      = 10
	// An order's next event comes up to this many places later: about a second at full rate. Were they side
	// by side, one batch would write the order once for all of them, and flatter the processor.
	maxGap = 10_000
)

type kind uint8

const (
	created kind = iota
	declined
	charged
	succeeded
	refunded
	cancelled
)

type story struct {
	kinds [3]kind
	end   orderstatus.Status
}

// storyOf gives eight orders in ten a plain payment.
func storyOf(order int) story {
	switch order % 20 {
	case 16, 17:
		return story{[3]kind{created, declined, succeeded}, orderstatus.Paid}
	case 18:
		return story{[3]kind{created, succeeded, refunded}, orderstatus.Refunded}
	case 19:
		return story{[3]kind{created, declined, cancelled}, orderstatus.Cancelled}
	default:
		return story{[3]kind{created, charged, succeeded}, orderstatus.Paid}
	}
}

// An Event is one delivery. A duplicate is an equal value.
type Event struct {
	Order  int
	number int // within its order
	kind   kind
}

// Pays reports whether the event is enough to make its order paid.
func (e Event) Pays() bool { return e.kind == charged || e.kind == succeeded || e.kind == refunded }

// A Load is the deliveries for some orders. Loads with different seeds share no id.
type Load struct {
	Events []Event // in the order of sending
	Orders int
	// Checkouts has, for each order, the index of the event before which the shop registers it.
	Checkouts []int
	Distinct  int // events, without the duplicates
	seed      uint64
}

// New plans about so many deliveries. If hot, a tenth of them are declined cards on ten of the orders, each
// with a charge of its own, as when somebody tests stolen cards.
func New(seed uint64, deliveries int, hot bool) *Load {
	random := rand.New(rand.NewPCG(seed, 0))
	distinct, declines := int(float64(deliveries)*(1-duplicateShare)), 0
	if hot {
		declines = int(float64(distinct) * hotShare)
	}
	l := &Load{Orders: (distinct - declines) / 3, seed: seed}
	l.Distinct = 3*l.Orders + declines

	type placed struct {
		Event
		at int
	}
	var plan []placed
	gap := func() int { return 1 + random.IntN(min(maxGap, deliveries/2)) }
	checkoutAt := func(order int) int { return order * deliveries / l.Orders }
	for order := range l.Orders {
		numbers := []int{0, 1, 2}
		if random.Float64() < shuffledShare {
			numbers = random.Perm(3)
		}
		at := checkoutAt(order)
		for _, number := range numbers {
			at += gap()
			plan = append(plan, placed{Event{order, number, storyOf(order).kinds[number]}, at})
		}
	}
	for i := range declines {
		plan = append(plan, placed{Event{i % hotOrders, 3 + i, declined}, random.IntN(deliveries)})
	}
	for range deliveries - l.Distinct {
		again := plan[random.IntN(l.Distinct)]
		plan = append(plan, placed{again.Event, again.at + gap()})
	}

	slices.SortStableFunc(plan, func(a, b placed) int { return cmp.Compare(a.at, b.at) })
	for i, p := range plan {
		for len(l.Checkouts) < l.Orders && checkoutAt(len(l.Checkouts)) < p.at {
			l.Checkouts = append(l.Checkouts, i)
		}
		l.Events = append(l.Events, p.Event)
	}
	return l
}

// Prefix begins the id of each of the load's orders.
func (l *Load) Prefix() string { return fmt.Sprintf("R%03d-", l.seed) }

// OrderID returns an order's id. The ids rise, as a shop's mostly do.
func (l *Load) OrderID(order int) string { return fmt.Sprintf("%s%08d", l.Prefix(), order) }

// End returns the status that an order must end at.
func (l *Load) End(order int) orderstatus.Status { return storyOf(order).end }

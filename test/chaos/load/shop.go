package load

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/chaos/check"
)

const (
	maxUnregistered = 100_000
	maxPerCall      = 1000
	shopInterval    = 50 * time.Millisecond
)

// A registration waits for the shop's next call.
type registration struct {
	admin.OrderRegistration
	missed bool // a provider was told that the order is not registered
	done   chan struct{}
}

// register returns a channel that is closed once the order is registered.
func (l *Load) register(ctx context.Context, s script, missed bool) <-chan struct{} {
	r := registration{
		admin.OrderRegistration{ID: s.Order, Registration: admin.Registration{Amount: s.Total, Currency: s.source.currency}},
		missed, make(chan struct{}),
	}
	select {
	case l.unregistered <- r:
	case <-ctx.Done():
	}
	return r.done
}

func (l *Load) awaitRegistration(ctx context.Context, s script, missed bool) error {
	select {
	case <-l.register(ctx, s, missed):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// keepShop registers the orders that have gathered, many in one call.
func (l *Load) keepShop(ctx context.Context) error {
	for first := range l.unregistered {
		sleep(ctx, shopInterval)
		waiting := []registration{first}
		for len(waiting) < maxPerCall && len(l.unregistered) > 0 {
			waiting = append(waiting, <-l.unregistered)
		}
		var orders []admin.OrderRegistration
		absent := map[string]bool{}
		for _, r := range waiting {
			_, repeated := l.registered[r.ID]
			orders, absent[r.ID], l.registered[r.ID] = append(orders, r.OrderRegistration), r.missed || !repeated, r.OrderRegistration
		}
		if err := l.submit(ctx, orders, absent); err != nil {
			return err
		}
		for _, r := range waiting {
			close(r.done)
		}
	}
	return nil
}

// RegisterAgain repeats every registration, as a shop should after a restore, and writes down those that were gone.
func (l *Load) RegisterAgain(ctx context.Context) error {
	all := slices.SortedFunc(maps.Values(l.registered), func(a, b admin.OrderRegistration) int { return strings.Compare(a.ID, b.ID) })
	for orders := range slices.Chunk(all, maxPerCall) {
		if err := l.submit(ctx, orders, nil); err != nil {
			return err
		}
	}
	return nil
}

// submit writes down the registrations that changed something, and those of orders that are known to be absent.
func (l *Load) submit(ctx context.Context, orders []admin.OrderRegistration, absent map[string]bool) error {
	start := time.Now()
	var results []admin.RegistrationResult
	if err := persist(ctx, func() (err error) {
		results, err = l.Admins[rand.IntN(len(l.Admins))].RegisterOrders(ctx, orders)
		return err
	}); err != nil {
		return fmt.Errorf("register %d orders: %w", len(orders), err)
	}
	for _, result := range results {
		if result.Outcome == "refused" {
			return fmt.Errorf("register %s: %s", result.ID, result.Detail)
		}
		if absent[result.ID] || result.Outcome != "unchanged" {
			l.note(func(h *check.History) {
				h.Registrations = append(h.Registrations, check.Registration{Order: result.ID, Start: start, End: time.Now()})
			})
		}
	}
	return nil
}

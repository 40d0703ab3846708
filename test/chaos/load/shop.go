package load

import (
	"context"
	"fmt"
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
	done chan struct{}
}

// register returns a channel that is closed once the order is registered.
func (l *Load) register(ctx context.Context, s script) <-chan struct{} {
	r := registration{
		admin.OrderRegistration{ID: s.Order, Registration: admin.Registration{Amount: s.Total, Currency: s.source.currency}},
		make(chan struct{}),
	}
	select {
	case l.unregistered <- r:
	case <-ctx.Done():
	}
	return r.done
}

// keepShop registers the orders that have gathered, many in one call.
func (l *Load) keepShop(ctx context.Context) error {
	for first := range l.unregistered {
		sleep(ctx, shopInterval)
		waiting, orders := []registration{first}, []admin.OrderRegistration{first.OrderRegistration}
		for len(orders) < maxPerCall && len(l.unregistered) > 0 {
			next := <-l.unregistered
			waiting, orders = append(waiting, next), append(orders, next.OrderRegistration)
		}
		if err := l.submit(ctx, orders, func(admin.RegistrationResult) bool { return true }); err != nil {
			return err
		}
		l.registered = append(l.registered, orders...)
		for _, r := range waiting {
			close(r.done)
		}
	}
	return nil
}

// RegisterAgain repeats every registration, as a shop should after a restore, and writes down those that were gone.
func (l *Load) RegisterAgain(ctx context.Context) error {
	slices.SortFunc(l.registered, func(a, b admin.OrderRegistration) int { return strings.Compare(a.ID, b.ID) })
	distinct := slices.CompactFunc(l.registered, func(a, b admin.OrderRegistration) bool { return a.ID == b.ID })
	for orders := range slices.Chunk(distinct, maxPerCall) {
		if err := l.submit(ctx, orders, func(result admin.RegistrationResult) bool { return result.Outcome != "unchanged" }); err != nil {
			return err
		}
	}
	return nil
}

func (l *Load) submit(ctx context.Context, orders []admin.OrderRegistration, noteworthy func(admin.RegistrationResult) bool) error {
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
		if noteworthy(result) {
			l.note(func(h *check.History) {
				h.Registrations = append(h.Registrations, check.Registration{Order: result.ID, Start: start, End: time.Now()})
			})
		}
	}
	return nil
}

// Package fault breaks a site, and undoes the damage. Whatever else recovery takes is up to the services.
package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/site"
)

// A Fault is one way to break a site.
type Fault struct {
	Name   string
	inject func(context.Context, *turn) error
}

// A Lane is faults that take turns. Lanes run side by side, so no two may touch the same process or link.
type Lane []Fault

// All returns every fault once, with the lanes shuffled.
func All(seed uint64) []Lane {
	random := rand.New(rand.NewPCG(seed, 0))
	lanes := []Lane{slices.Clone(serviceFaults), slices.Clone(kafkaFaults), slices.Clone(databaseFaults)}
	for _, lane := range lanes {
		random.Shuffle(len(lane), func(i, j int) { lane[i], lane[j] = lane[j], lane[i] })
	}
	return lanes
}

// A Record tells of a fault that was injected and undone.
type Record struct {
	Name, Target string
	Start, End   time.Time
	Restore      *check.Restore `json:",omitempty"`
}

// A turn is one fault under way.
type turn struct {
	site   *site.Site
	random *rand.Rand
	Record
}

// Inject goes through the lanes, and calls done for one fault at a time. An error means that the site did not recover.
func Inject(ctx context.Context, s *site.Site, seed uint64, lanes []Lane, done func(Record)) error {
	var reporting sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, lane := range lanes {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(seed, uint64(i+1)))
			for _, fault := range lane {
				t := &turn{site: s, random: random}
				if t.hold(ctx, time.Second/2, 5*time.Second/2); ctx.Err() != nil {
					return ctx.Err()
				}
				t.Name, t.Start = fault.Name, time.Now()
				if err := fault.inject(ctx, t); err != nil {
					return fmt.Errorf("%s (%s): %w", t.Name, t.Target, err)
				}
				t.End = time.Now()
				reporting.Lock()
				done(t.Record)
				reporting.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

// hold lets a random time pass.
func (t *turn) hold(ctx context.Context, least, most time.Duration) {
	select {
	case <-time.After(least + time.Duration(t.random.Int64N(int64(most-least)))):
	case <-ctx.Done():
	}
}

// pick chooses the target among some services.
func (t *turn) pick(services []*site.Service) *site.Service {
	service := services[t.random.IntN(len(services))]
	t.Target = service.Name
	return service
}

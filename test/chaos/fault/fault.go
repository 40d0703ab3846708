// Package fault breaks a site, and undoes the damage. It also takes the steps that the runbook asks of an operator.
// Whatever else recovery takes is up to the services.
package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/chaos/check"
	"github.com/tillwire/tillwire/test/chaos/load"
	"github.com/tillwire/tillwire/test/chaos/site"
)

// A Fault is one way to break a site.
type Fault struct {
	Name   string
	inject func(context.Context, *turn) error
}

// A Part is some of a site's processes and links. Only one fault at a time may touch it.
type Part int

// The parts.
const (
	Services Part = iota
	Kafka
	Database
	Receiver
	// Repairs is no part of the site. Its faults take the others for as long as they need them, and each waits for
	// the recovery from the one before.
	Repairs
)

// A Lane is faults that take turns on one part. Lanes run side by side.
type Lane struct {
	Part   Part
	Faults []Fault
}

// A Plan is the faults of one trial.
type Plan struct {
	Lanes []Lane
	// Repeats is how many more faults to inject. A lane that is through its own begins again, unless it is that of the repairs.
	// They are spread over the load.
	Repeats int
}

// NewPlan has each fault whose name matches once, with the lanes shuffled, and repeats some to reach a least number.
func NewPlan(seed uint64, names *regexp.Regexp, least int) Plan {
	random, plan := rand.New(rand.NewPCG(seed, 0)), Plan{Repeats: least}
	for part, faults := range [][]Fault{Services: serviceFaults, Kafka: kafkaFaults, Database: databaseFaults, Receiver: receiverFaults, Repairs: repairFaults} {
		faults = slices.Clone(faults)
		random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		faults = slices.DeleteFunc(faults, func(f Fault) bool { return !names.MatchString(f.Name) })
		if len(faults) > 0 {
			plan.Lanes, plan.Repeats = append(plan.Lanes, Lane{Part(part), faults}), plan.Repeats-len(faults)
		}
	}
	return plan
}

// A Record tells of a fault that was injected and undone.
type Record struct {
	Name, Target string
	Start, End   time.Time
	Restore      *check.Restore `json:",omitempty"`
	// Steps are those that an operator had to take, and Destroyed counts the webhooks that the fault took off the log.
	Steps     []string `json:",omitempty"`
	Destroyed int      `json:",omitempty"`
}

// A turn is one fault under way.
type turn struct {
	site   *site.Site
	load   *load.Load
	random *rand.Rand
	parts  *[Repairs + 1]sync.Mutex
	Record
}

// Inject goes through the lanes, and calls done for one fault at a time. An error means that the site did not recover.
func (p Plan) Inject(ctx context.Context, s *site.Site, traffic *load.Load, seed uint64, done func(Record)) error {
	var parts [Repairs + 1]sync.Mutex
	var reporting sync.Mutex
	var repeated atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, lane := range p.Lanes {
		group.Go(func() error {
			random := rand.New(rand.NewPCG(seed, uint64(lane.Part+1)))
			inject := func(fault Fault) error {
				t := &turn{site: s, load: traffic, random: random, parts: &parts}
				if err := t.run(ctx, lane.Part, fault); err != nil {
					return fmt.Errorf("%s (%s): %w", fault.Name, t.Target, err)
				}
				reporting.Lock()
				defer reporting.Unlock()
				done(t.Record)
				return nil
			}
			for _, fault := range lane.Faults {
				if err := inject(fault); err != nil {
					return err
				}
			}
			again := slices.DeleteFunc(slices.Clone(lane.Faults), func(f Fault) bool {
				return lane.Part == Repairs || f.Name == addsPartitions || f.Name == rollsSealKey
			})
			for i := 0; len(again) > 0; i++ {
				number := repeated.Add(1)
				if number > int64(p.Repeats) {
					break
				}
				traffic.AwaitShare(ctx, float64(number)/float64(p.Repeats+1))
				if err := inject(again[i%len(again)]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (t *turn) run(ctx context.Context, part Part, fault Fault) error {
	t.hold(ctx, time.Second/2, 3*time.Second/2)
	defer t.take(part)()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.Name, t.Start = fault.Name, time.Now()
	err := fault.inject(ctx, t)
	if err == nil && part == Repairs {
		err = t.site.AwaitRecovered(ctx)
	}
	t.End = time.Now()
	return err
}

// take waits until no other fault touches some parts. Release may be called again.
func (t *turn) take(parts ...Part) (release func()) {
	for _, part := range parts {
		t.parts[part].Lock()
	}
	return sync.OnceFunc(func() {
		for _, part := range parts {
			t.parts[part].Unlock()
		}
	})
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

package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/harness/receiver"
)

const receiverDelay = 50 * time.Millisecond

// A deliveryRun is the delivery of a backlog of status events to a healthy destination.
type deliveryRun struct {
	run
	Events int `json:"events"`
}

func (r deliveryRun) String() string {
	return fmt.Sprintf("%.0f a second, with %d events and a peak of %.0f MiB", r.PerSecond, r.Events, r.PeakRSSMiB["processor"])
}

func (u *suite) delivery(ctx context.Context) (err error) {
	u.report.Delivery, err = u.deliver(ctx, 2*u.deliveries, false)
	return err
}

// deliveryBesideOutage runs at two sizes, which shows whether memory grows with what waits.
func (u *suite) deliveryBesideOutage(ctx context.Context) error {
	for _, deliveries := range []int{u.deliveries / 2, 2 * u.deliveries} {
		measured, err := u.deliver(ctx, deliveries, true)
		if err != nil {
			return err
		}
		u.report.DeliveryBesideOutage = append(u.report.DeliveryBesideOutage, measured)
	}
	return nil
}

// deliver times a new processor, from its start, on the status events of a load. With an outage, a second destination
// answers only 503, and the peak memory is read once all its events wait in the database.
func (u *suite) deliver(ctx context.Context, deliveries int, outage bool) (r deliveryRun, err error) {
	healthy, down := receiver.Start(), receiver.Start()
	defer healthy.Close()
	defer down.Close()
	healthy.Answer(func(orderstatus.Event) int {
		time.Sleep(receiverDelay)
		return http.StatusOK
	})
	down.Answer(receiver.Always(http.StatusServiceUnavailable))

	err = u.onSite(ctx, false, func(s *site) error {
		if _, err := s.drain(ctx, u.newLoad(deliveries, false)); err != nil {
			return err
		}
		published, err := s.StatusEvents(ctx)
		if err != nil {
			return err
		}
		for _, events := range published {
			r.Events += len(events)
		}
		s.Config, s.Env["RECEIVER_SECRET"] = configText+"destinations:\n"+healthy.Config("healthy", "start: earliest"), receiver.Secret
		waiting := 0
		if outage {
			s.Config, waiting = s.Config+down.Config("down", "start: earliest"), r.Events
		}
		if r.run, err = s.time(ctx, r.Events, func() error {
			if _, err := s.Start(ctx, "processor"); err != nil {
				return err
			}
			return s.Poll.Until(ctx, "the receiver has all", func() error {
				counts := healthy.Counts()
				return poll.Require(counts.Taken >= r.Events, "it counts %+v", counts)
			})
		}); err != nil {
			return err
		}
		if r.PeakRSSMiB["processor"], err = s.peakOnceWaiting(ctx, waiting); err != nil {
			return err
		}
		return checkDelivered(healthy, published)
	})
	if err == nil {
		log.Printf("%s; events: %d; requests to a destination that is down: %d", r.describe("delivery"), r.Events, down.Counts().Requests)
	}
	return r, err
}

// peakOnceWaiting returns the processor's peak memory in MiB, once so many events have rows.
func (s *site) peakOnceWaiting(ctx context.Context, events int) (float64, error) {
	if err := s.Poll.Until(ctx, "the undelivered events have rows", func() error {
		var rows int
		if err := s.db.QueryRow(ctx, `SELECT count(*) FROM deliveries`).Scan(&rows); err != nil {
			return err
		}
		return poll.Require(rows == events, "%d of %d have", rows, events)
	}); err != nil {
		return 0, err
	}
	usages, err := s.usage()
	return float64(usages["processor"].PeakRSSBytes) / (1 << 20), err
}

// checkDelivered makes a run count only if each order's events came once, and in order.
func checkDelivered(r *receiver.Receiver, published map[string][]orderstatus.Event) error {
	taken := r.Taken()
	for order, events := range published {
		if !slices.EqualFunc(taken[order], events, func(d receiver.Delivery, e orderstatus.Event) bool { return d.ID == e.ID }) {
			return fmt.Errorf("order %s: the receiver took %+v", order, taken[order])
		}
	}
	return nil
}

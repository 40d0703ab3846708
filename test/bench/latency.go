package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/pkg/orderstatus"
	"github.com/tillwire/tillwire/test/bench/load"
	"github.com/tillwire/tillwire/test/harness"
)

// A latency is how long things took, in milliseconds, at a steady rate.
type latency struct {
	Share        float64     `json:"share_of_capacity"`
	PerSecond    float64     `json:"per_second"`
	Far          bool        `json:"with_1ms_delay"`
	Registration percentiles `json:"registration_ms"`
	Ack          percentiles `json:"ack_ms"`
	Status       percentiles `json:"status_event_ms"`
}

type percentiles struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
}

func (p percentiles) String() string { return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", p.P50, p.P99) }

func percentilesOf(times []time.Duration) percentiles {
	slices.Sort(times)
	at := func(percent int) float64 { return times[len(times)*percent/100].Seconds() * 1000 }
	return percentiles{at(50), at(99)}
}

// latency counts from when a request was due, not from when it was sent, so a stall cannot hide its queue.
// The status event is an order's order.paid, as a consumer gets it, against the first event that pays.
func (s *site) latency(ctx context.Context, l *load.Load, perSecond float64) (latency, error) {
	requests, err := s.openShop(ctx, l, 1)
	if err != nil {
		return latency{}, err
	}
	firstToPay := firstPaying(requests)
	// Each client sends a request a second at least, since ingest closes a connection that stays silent.
	g := generator{requests, min(clients, max(int(perSecond), 1))}
	if err := s.Exec(ctx, "CHECKPOINT"); err != nil {
		return latency{}, err
	}
	began := time.Now().Add(time.Second) // for the consumer
	seconds := float64(len(l.Events)) / perSecond
	due := func(i int) time.Time {
		return began.Add(time.Duration(float64(i) / float64(len(requests)) * seconds * float64(time.Second)))
	}

	var answered []time.Time
	var toRegister, toAck, toStatus []time.Duration
	limited, cancel := context.WithDeadline(ctx, due(len(requests)).Add(time.Minute))
	defer cancel()
	both, limited := errgroup.WithContext(limited)
	both.Go(func() (err error) {
		answered, err = g.pace(limited, due)
		return err
	})
	both.Go(func() error {
		return s.awaitPaid(limited, len(firstToPay), func(order string) { toStatus = append(toStatus, time.Since(due(firstToPay[order]))) })
	})
	if err := both.Wait(); err != nil {
		return latency{}, err
	}
	for i, at := range answered {
		if requests[i].registers {
			toRegister = append(toRegister, at.Sub(due(i)))
		} else {
			toAck = append(toAck, at.Sub(due(i)))
		}
	}
	if err := s.Drain(ctx); err != nil {
		return latency{}, err
	}
	return latency{PerSecond: perSecond, Registration: percentilesOf(toRegister), Ack: percentilesOf(toAck), Status: percentilesOf(toStatus)}, s.check(ctx, l)
}

// firstPaying returns, for each order that is paid, the index of the first request that pays it.
func firstPaying(requests []request) map[string]int {
	first := map[string]int{}
	for i, r := range slices.Backward(requests) {
		if r.pays {
			first[r.order] = i
		}
	}
	return first
}

func (s *site) awaitPaid(ctx context.Context, orders int, paid func(order string)) error {
	consumer, err := s.KafkaClient(kgo.ConsumeTopics(s.Prefix + harness.StatusTopic))
	if err != nil {
		return err
	}
	defer consumer.Close()
	for orders > 0 {
		fetches := consumer.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("wait for %d more paid orders: %w", orders, err)
		}
		for record := range fetches.RecordsAll() {
			event, err := orderstatus.Parse(record.Value)
			if err != nil {
				return err
			}
			if event.Type == "order.paid" {
				paid(event.Data.OrderID)
				orders--
			}
		}
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/admin"
)

// A saga is a way for one order to get very many events. The order's total is their number, in cents.
type saga struct {
	name string
	// bend turns the order's payment in full into its event number i.
	bend func(step *provider.Step, i int)
	want outcome
}

type outcome struct {
	status                    string
	captured, refunded        int64
	payments, refunds, review int
}

func sagas(n int) []saga {
	total := int64(n)
	return []saga{
		{"events of one payment", func(step *provider.Step, i int) {
			if i < n-1 {
				step.Type = provider.PaymentFailed
			}
		}, outcome{status: "paid", captured: total, payments: 1}},
		{"payments of a cent", func(step *provider.Step, i int) {
			step.Payment, step.Amount = fmt.Sprint(step.Payment, "_", i), 1
		}, outcome{status: "paid", captured: total, payments: n}},
		{"payments in full", func(step *provider.Step, i int) {
			step.Payment = fmt.Sprint(step.Payment, "_", i)
		}, outcome{status: "paid", captured: total * total, payments: n, review: 1}},
		{"refunds of a cent", func(step *provider.Step, i int) {
			if i > 0 {
				step.Type, step.Item, step.Amount = provider.RefundSucceeded, fmt.Sprint("re_", i), 1
			}
		}, outcome{status: "partially_refunded", captured: total, refunded: total - 1, payments: 1, refunds: n - 1}},
	}
}

// crowdedOrders gives one order thousands of events, in one way after another, and reads it back.
func crowdedOrders(ctx context.Context, s *stage) (err error) {
	if err := s.startProcessor(ctx); err != nil {
		return err
	}
	for _, saga := range sagas(s.OrderEvents) {
		if failure := s.tell(ctx, saga); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", saga.name, failure))
		}
	}
	return err
}

func (s *stage) tell(ctx context.Context, saga saga) error {
	whole := payment()
	whole.Amount = int64(s.OrderEvents)
	if _, err := s.API.RegisterOrder(ctx, whole.Order, admin.Registration{Amount: whole.Amount, Currency: whole.Currency}); err != nil {
		return err
	}
	apply := func(first, count int) (time.Duration, error) {
		started := time.Now()
		if err := s.produce(ctx, count, 0, func(i int) provider.Step {
			step := whole
			step.EventID, step.At = fmt.Sprint(step.EventID, "_", first+i), step.At.Add(time.Duration(first+i-s.OrderEvents)*time.Second)
			saga.bend(&step, first+i)
			return step
		}); err != nil {
			return 0, err
		}
		err := s.Drain(ctx)
		return time.Since(started).Round(time.Millisecond), err
	}
	most, err := apply(0, s.OrderEvents-1)
	if err != nil {
		return err
	}
	last, err := apply(s.OrderEvents-1, 1) // alone, it shows what any further event costs
	if err != nil {
		return err
	}

	started := time.Now()
	order, err := s.API.Order(ctx, whole.Order)
	if err != nil {
		return err
	}
	read := time.Since(started)
	events, err := s.countEvents(ctx, whole.Order)
	if err != nil {
		return err
	}
	report("%d %s: applied in %s, the last alone in %s; the order read in %s, its events in %s",
		s.OrderEvents, saga.name, most, last, read.Round(time.Millisecond), (time.Since(started) - read).Round(time.Millisecond))

	got := outcome{status: string(order.Status), captured: order.Captured, refunded: order.Refunded, payments: len(order.Payments), review: len(order.Reviews)}
	for _, payment := range order.Payments {
		got.refunds += len(payment.Refunds)
	}
	return errors.Join(
		poll.Require(got == saga.want, "got %+v, want %+v", got, saga.want),
		poll.Require(events == s.OrderEvents, "the API lists %d events", events))
}

// countEvents pages through an order's events, and counts the provider's.
func (s *stage) countEvents(ctx context.Context, order string) (count int, err error) {
	for page := (admin.Page{Limit: 1000}); ; {
		events, err := s.API.Events(ctx, order, page)
		if err != nil {
			return 0, err
		}
		for _, event := range events.Data {
			if event.Source == endpointName {
				count++
			}
		}
		if events.Next == nil {
			return count, nil
		}
		page.Cursor = *events.Next
	}
}

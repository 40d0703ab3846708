package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	. "github.com/tillwire/tillwire/test/harness"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

// inOneGroup starts requests so that they all wait for the same transaction, and returns their answers as they come.
func (f *fixture) inOneGroup(requests ...func() string) <-chan string {
	release := f.HoldGroups()
	answers := make(chan string, len(requests))
	for i, request := range requests {
		go func() { answers <- request() }()
		Eventually(f.t, "the request waits", func() bool { return f.Waiting() == i+1 })
	}
	release()
	return answers
}

func sorted(answers <-chan string, count int) (all []string) {
	for range count {
		all = append(all, <-answers)
	}
	return slices.Sorted(slices.Values(all))
}

func (f *fixture) registering(orderID string, amount int64) func() string {
	return func() string {
		registered, err := f.Register(f.t.Context(), orderID, order.Registration{Amount: amount, Currency: "USD"})
		switch {
		case errors.Is(err, order.ErrAlreadyPaid):
			return orderID + " 409"
		case err != nil:
			return orderID + " failed"
		case Count(f.t, f.url, fmt.Sprintf("orders WHERE id = '%s' AND amount IS NOT NULL", orderID)) == 0:
			return orderID + " is answered before its commit"
		case registered.First:
			return orderID + " 201"
		default:
			return orderID + " 200"
		}
	}
}

func (f *fixture) pay(orderID string) {
	f.apply(event.OfReport(event.Key{Source: "s", ID: orderID}, "paid", "s", payment.Report{Payment: orderID, Facts: []payment.Fact{
		{Kind: payment.KindAttempt, Stage: payment.StageSucceeded, Amount: 100, Captured: 100, Currency: "USD"}, payment.OrderRef(orderID),
	}}))
}

func TestAGroupSharesOneCommitAndEachAnswerIsItsOwn(t *testing.T) {
	f := newFixture(t)
	f.register("known")
	f.register("paid")
	f.pay("paid")
	f.pay("held")
	cancelling := func() string { return fmt.Sprint("unknown: ", f.Cancel(t.Context(), "unknown")) }
	answers := f.inOneGroup(f.registering("A", 100), f.registering("known", 100), f.registering("paid", 1), cancelling, f.registering("held", 100), f.registering("B", 100))
	Equal(t, "answers", sorted(answers, 6), []string{"A 201", "B 201", "held 201", "known 200", "paid 409", "unknown: the order is not registered"})
	Equal(t, "transactions", Count(t, f.url, "(SELECT DISTINCT xmin::text FROM orders WHERE id IN ('A', 'B', 'held')) t"), 1)
	Equal(t, "the held one", f.summary("held"), "paid, 100 captured, 0 refunded, 1 order.paid, 0 reviews")
}

func TestRequestsForOneOrderSeeEachOther(t *testing.T) {
	f := newFixture(t)
	f.pay("A")
	cancelling := func() string { return fmt.Sprint("B: ", f.Cancel(t.Context(), "B")) }
	answers := f.inOneGroup(f.registering("A", 100), f.registering("A", 100), f.registering("A", 200), f.registering("B", 100), cancelling)
	Equal(t, "answers", sorted(answers, 5), []string{"A 200", "A 201", "A 409", "B 201", "B: <nil>"})
	Equal(t, "B", f.summary("B"), "cancelled, 0 captured, 0 refunded, 0 order.paid, 0 reviews")
}

func TestOneBadOrLockedOrderFailsOrWaitsAlone(t *testing.T) {
	f := newFixture(t)
	f.register("damaged")
	f.register("locked")
	Exec(t, f.url, `UPDATE orders SET memory = '[]' WHERE id = 'damaged'; ALTER TABLE orders ADD CHECK (id <> 'refused')`)
	holder := Connect(t, f.url)
	_, err := holder.Exec(t.Context(), `BEGIN; SELECT FROM orders WHERE id = 'locked' FOR UPDATE`)
	Must(t, err)

	var requests []func() string
	for _, id := range []string{"A", "locked", "B", "damaged", "C", "refused", "D"} {
		requests = append(requests, f.registering(id, 200))
	}
	answers := f.inOneGroup(requests...)
	Equal(t, "answers", sorted(answers, 6), []string{"A 201", "B 201", "C 201", "D 201", "damaged failed", "refused failed"})
	Equal(t, "a later request", f.registering("E", 100)(), "E 201")
	Must(t, holder.Close(t.Context()))
	Equal(t, "once the lock is gone", <-answers, "locked 200")
}

func TestCallsInOneGroupGetTheirOwnNumbersAndCannotReserveAnOrderTwice(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	f.register("B")
	var mu sync.Mutex
	numbers := map[int32]bool{}
	reserving := func(paymentID, orderID string) func() string {
		return func() string {
			result, err := f.ExecuteCall(t.Context(), payment.Key{Source: "s", ID: paymentID}, orderID,
				func(view *order.View, txn event.ProviderTxn, now time.Time) ([]event.Event, error) {
					if view.Reserved(orderID, now) {
						return nil, nil
					}
					txn.Revision, txn.Began, txn.Memo = now.UnixMicro(), now, []byte("{}")
					facts := []payment.Fact{payment.Reservation(now.Add(time.Hour).UnixMicro()), payment.OrderRef(orderID)}
					return []event.Event{event.OfCall("s", "created", "s", payment.Report{Payment: paymentID, Facts: facts}, txn, view.Order(orderID).Terms)}, nil
				})
			mu.Lock()
			defer mu.Unlock()
			for _, entry := range result.Entries {
				numbers[entry.ProviderTxn.Number] = true
				return entry.Subject() + " reserves " + entry.Order
			}
			return fmt.Sprint(paymentID, " is refused: ", err)
		}
	}
	answers := f.inOneGroup(reserving("p1", "A"), reserving("p2", "A"), reserving("p3", "B"))
	Equal(t, "answers", sorted(answers, 3), []string{"p1 reserves A", "p2 is refused: <nil>", "p3 reserves B"})
	Equal(t, "numbers", len(numbers), 2)
}

func TestARequestThatWasGivenUpDoesNotOverwriteALaterOne(t *testing.T) {
	f := newFixture(t)
	var stalled atomic.Bool
	resume := make(chan struct{})
	f.store.SetGuard(func(context.Context) error {
		if stalled.CompareAndSwap(false, true) {
			<-resume
		}
		return nil
	})
	ctx, giveUp := context.WithCancel(t.Context())
	answers := f.inOneGroup(f.registering("other", 1), func() string {
		_, err := f.Register(ctx, "A", order.Registration{Amount: 100, Currency: "USD"})
		return fmt.Sprint(err)
	})
	Eventually(t, "the group stalls", stalled.Load)
	giveUp()
	Equal(t, "the first", <-answers, context.Canceled.Error())
	Equal(t, "the later one", f.registering("A", 200)(), "A 201")
	close(resume)
	Equal(t, "the rest of the group", <-answers, "other 201")
	Equal(t, "orders at 200", Count(t, f.url, "orders WHERE amount = 200"), 1)
}

func TestACallThatCannotBeEncodedFailsAlone(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	answers := f.inOneGroup(f.registering("B", 1), func() string {
		_, err := f.ExecuteCall(t.Context(), payment.Key{Source: "s", ID: "p"}, "A", func(view *order.View, txn event.ProviderTxn, now time.Time) ([]event.Event, error) {
			txn.Revision, txn.Began, txn.Memo = now.UnixMicro(), now.AddDate(9000, 0, 0), []byte("{}")
			return []event.Event{event.OfCall("s", "created", "s", payment.Report{Payment: "p", Facts: []payment.Fact{payment.OrderRef("A")}}, txn, view.Order("A").Terms)}, nil
		})
		return fmt.Sprint("call failed: ", err != nil)
	})
	Equal(t, "answers", fmt.Sprint(sorted(answers, 2)), "[B 201 call failed: true]")
}

func TestARequestKeepsItsOwnLockTimeout(t *testing.T) {
	f := newFixture(t)
	f.register("A")
	_, err := Connect(t, f.url).Exec(t.Context(), `BEGIN; SELECT FROM orders FOR UPDATE`)
	Must(t, err)
	ctx, cancel := context.WithTimeout(store.WithTimeouts(t.Context(), store.Timeouts{Lock: time.Millisecond}), 15*time.Second)
	defer cancel()
	_, err = f.Register(ctx, "A", order.Registration{Amount: 1, Currency: "USD"})
	True(t, "it gives up on the lock", store.IsLockTimeout(err))
}

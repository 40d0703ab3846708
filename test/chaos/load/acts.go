package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/local/poll"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/test/chaos/check"
)

var (
	steppedSource = source{name: "stripe", currency: "USD"}
	// What it waits for is in memory, and may take as long as several faults in a row.
	actPoll = poll.Policy{Interval: 250 * time.Millisecond, Limit: 15 * time.Minute}
)

// An act is a beat that is not a provider's: it cancels, decides or awaits.
type act struct {
	cancel bool   // the shop cancels the order
	decide string // an operator accepts or dismisses its review, once all of its money has arrived
	reason string // of that review
	await  string // the story waits until a consumer has been told this status
}

// playInSteps sends each of a story's webhooks, and does each of its acts, once the one before is done.
func (l *Load) playInSteps(ctx context.Context, s script) error {
	if err := l.secure(ctx, s, func(*admin.Client) error { return nil }); err != nil {
		return err
	}
	for _, d := range s.deliveries {
		var err error
		switch {
		case d.act.cancel:
			err = l.secure(ctx, s, func(api *admin.Client) error {
				_, err := api.CancelOrder(ctx, s.Order)
				return err
			})
		case d.act.decide != "":
			err = l.secure(ctx, s, func(api *admin.Client) error { return l.decide(ctx, api, s, d.act) })
		case d.act.await != "":
			err = l.awaitTold(ctx, s.Order, d.act.await)
		default:
			d.delay = 0
			err = l.deliver(ctx, s.source.name, d)
		}
		if err != nil {
			return fmt.Errorf("%s, %q: %w", s.Order, s.Name, err)
		}
	}
	return nil
}

func (l *Load) awaitTold(ctx context.Context, order, status string) error {
	return actPoll.Until(ctx, fmt.Sprintf("a consumer is told that %s is %s", order, status), func() error {
		told := l.Told(order)
		return poll.Require(told == status, "it was told %q", told)
	})
}

// decide leaves it to the checker if the order has its money and lacks the review.
func (l *Load) decide(ctx context.Context, api *admin.Client, s script, decision act) error {
	order, err := api.Order(ctx, s.Order)
	if err != nil || order.Captured < s.End.Captured {
		return cmp.Or(err, errors.New("its money has not been applied"))
	}
	at := slices.IndexFunc(order.Reviews, func(review admin.Review) bool { return review.Reason == decision.reason })
	if at < 0 {
		return nil
	}
	l.note(func(h *check.History) {
		if _, tried := h.Acceptances[s.Order]; decision.decide == "accept" && !tried {
			h.Acceptances[s.Order] = time.Now()
		}
	})
	_, err = api.ResolveReview(ctx, order.Reviews[at].ID, admin.Resolution{Action: decision.decide})
	return err
}

// secure registers an order and makes a change to it, and repeats both if a restore may have undone them. The
// registration also shows that the database has recovered, so that what the change reads is complete.
func (l *Load) secure(ctx context.Context, s script, change func(*admin.Client) error) error {
	for {
		before := l.backups.Load()
		if err := persist(ctx, func() error {
			if err := l.awaitRegistration(ctx, s, false); err != nil {
				return err
			}
			return change(l.Admins[rand.IntN(len(l.Admins))])
		}); err != nil {
			return err
		}
		if before%2 == 0 && l.backups.Load() == before {
			return nil
		}
		if err := actPoll.Until(ctx, "the restore is over", func() error { return poll.Require(l.backups.Load()%2 == 0, "it is not") }); err != nil {
			return err
		}
	}
}

// ExpectRestore says that what commits from now on may be lost, until restored is called. The shop and the
// operators then repeat their cancellations and decisions of that time, as the runbook asks.
func (l *Load) ExpectRestore() (restored func()) {
	l.backups.Add(1)
	return func() { l.backups.Add(1) }
}

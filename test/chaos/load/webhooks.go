package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/tillwire/tillwire/test/chaos/check"
)

// tell sends all of a story's webhooks side by side, and has its order registered at some point among them.
func (l *Load) tell(ctx context.Context, s script) error {
	var deliveries errgroup.Group
	for _, d := range s.deliveries {
		deliveries.Go(func() error { return l.deliver(ctx, s.source.name, d) })
	}
	if s.End.Status != "" {
		sleep(ctx, s.registration)
		l.register(ctx, s, false)
	}
	return deliveries.Wait()
}

// deliver signs each attempt afresh. A forger tries once.
func (l *Load) deliver(ctx context.Context, endpoint string, d delivery) error {
	key := secret
	if d.forged {
		key = wrongSecret
	} else if len(l.endpoints[endpoint].Secrets) == 0 {
		key = ""
	}
	sleep(ctx, d.delay)
	return persist(ctx, func() error {
		message, err := l.endpoints[endpoint].Webhook.Simulate(d.Step, key, time.Now())
		if err != nil {
			return backoff.Permanent(err)
		}
		attempt := check.Attempt{Event: check.Event{Source: endpoint, ID: check.Fingerprint(message.Body)}, Order: cmp.Or(d.countsFor, d.Order), Start: time.Now()}
		l.note(func(*check.History) { l.sent[attempt.Event.ID] = sentWebhook{endpoint, d} })
		status, _, err := l.post(ctx, l.webhooks, endpoint, message)
		attempt.Outcome = outcome(status, err)
		if l.noteAttempt(attempt); attempt.Outcome == check.OK || d.forged {
			return nil
		}
		return errors.Join(fmt.Errorf("%s of %s: status %d", d.Type, d.Order, status), err)
	})
}

type sentWebhook struct {
	endpoint string
	delivery
}

// Resend has the providers send some webhooks again, by their fingerprints.
func (l *Load) Resend(ctx context.Context, fingerprints []string) error {
	var deliveries errgroup.Group
	l.note(func(*check.History) {
		for _, fingerprint := range fingerprints {
			if w, found := l.sent[fingerprint]; found {
				deliveries.Go(func() error { return l.deliver(ctx, w.endpoint, w.delivery) })
			}
		}
	})
	return deliveries.Wait()
}

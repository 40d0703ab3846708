package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/test/chaos/check"
)

var errAbsent = errors.New("the order is not registered")

// converse plays a synchronous provider. The customer reaches it only once the shop has registered the order.
func (l *Load) converse(ctx context.Context, s script) error {
	if err := l.awaitRegistration(ctx, s, false); err != nil {
		return err
	}
	for _, d := range s.deliveries {
		sleep(ctx, d.delay)
		if err := persist(ctx, func() error {
			err := l.ask(ctx, s.source, d.Step)
			if errors.Is(err, errAbsent) { // the checker decides whether a restore excuses it
				return errors.Join(err, l.awaitRegistration(ctx, s, true))
			}
			return err
		}); err != nil {
			return fmt.Errorf("%s of %s: %w", d.Type, d.Order, err)
		}
	}
	return nil
}

// ask makes the calls of one step. An error means that they are to be made again.
func (l *Load) ask(ctx context.Context, from source, step provider.Step) error {
	protocol := from.protocol
	attempt := check.Attempt{
		Event: check.Event{Source: from.name, ID: protocol.events[step.Type]}, Order: step.Order, Outcome: check.Unknown, Start: time.Now(),
	}
	exchanges, err := l.endpoints[from.name].Sync.Simulate(step, secret, func(call provider.Message) ([]byte, error) {
		status, answer, err := l.post(ctx, l.calls, from.name, call)
		switch code := gjson.GetBytes(answer, protocol.code).Int(); {
		case err != nil:
			return nil, err
		case status != http.StatusOK || code == protocol.tryLater:
			return nil, fmt.Errorf("status %d, code %d", status, code)
		case code == protocol.absent:
			return nil, errAbsent
		}
		attempt.Number = cmp.Or(attempt.Number, gjson.GetBytes(answer, protocol.number).String())
		return answer, nil
	})
	if err == nil {
		if last := exchanges[len(exchanges)-1]; last.Refused {
			attempt.Refusal = last.Call + ": " + last.Answer
		} else {
			attempt.Outcome = check.OK
		}
	}
	l.noteAttempt(attempt)
	return err
}

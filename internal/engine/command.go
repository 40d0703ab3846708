package engine

import (
	"context"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Command looks at locked state and returns the local events that follow from it, if any. They must have
// new ids. It may be called more than once.
type Command func(view *order.View, now time.Time) ([]event.Event, error)

// Execute locks a scope, runs a command and applies its events. The outbox copies them to the raw topic, so
// that the topic holds all that ever changed an order. The command's error comes back as it is.
func (e *Engine) Execute(ctx context.Context, scope order.Scope, command Command) (Result, error) {
	return e.run(ctx, op{scope: scope, local: true, plan: command.plan})
}

func (c Command) plan(_ context.Context, _ transaction, view *order.View, now time.Time) ([]event.Event, []string, error) {
	events, err := c(view, now)
	return events, nil, err
}

// executeOn is [Engine.Execute] for a command that changes only one order. It may share its transaction with others.
func (e *Engine) executeOn(ctx context.Context, orderID string, command Command) (Result, error) {
	return e.submit(ctx, &request{orderID: orderID, command: func(view *order.View, _ event.ProviderTxn, now time.Time) ([]event.Event, error) {
		return command(view, now)
	}})
}

// ExecuteCall is [Engine.Execute] for a synchronous provider's call, whose command also gets the payment's
// provider transaction. The order id is set only if the call may open one. It may share its transaction with others.
func (e *Engine) ExecuteCall(ctx context.Context, key payment.Key, orderID string,
	command func(*order.View, event.ProviderTxn, time.Time) ([]event.Event, error),
) (Result, error) {
	return e.submit(ctx, &request{orderID: orderID, call: &key, command: command})
}

// View reads a scope from one snapshot, without locks. Like a command, it is refused during a recovery, and
// read may be called more than once.
func (e *Engine) View(ctx context.Context, scope order.Scope, read func(view *order.View, now time.Time)) error {
	_, err := e.run(ctx, op{scope: scope, readOnly: true, plan: Command(func(view *order.View, now time.Time) ([]event.Event, error) {
		read(view, now)
		return nil, nil
	}).plan})
	return err
}

// CheckRecovered returns [ErrRecovering] while a read could miss something that the topic holds.
func (e *Engine) CheckRecovered(ctx context.Context) error {
	_, err := e.run(ctx, op{readOnly: true})
	return err
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/tracing"
)

// ErrRecovering refuses a local event while the topic may hold something that the database has lost.
var ErrRecovering = errors.New("the database is catching up from the topic after a restart or a restore; try again shortly")

// An op describes one transaction. Every field is optional.
type op struct {
	readOnly   bool // it takes no locks and writes nothing
	inRecovery recoveryMode
	advances   []store.Advance
	dedup      dedupStep
	scope      order.Scope // what to lock, besides all that the dedup step's events name
	plan       planStep
	restore    restoreStep
	local      bool // its new events are Tillwire's own, and get copies on the raw topic

	quarantined []store.Rejection
	cleared     []event.Position
}

// A dedupStep runs before anything is locked. It returns the caller's events, with the duplicates marked, and
// the stored events that a reprocess must withdraw.
type dedupStep func(context.Context, transaction) (event.Work, error)

// A planStep runs on the locked state. It returns further events, and orders to republish.
type planStep func(context.Context, transaction, *order.View, time.Time) (events []event.Event, republish []string, err error)

// A recoveryMode says what an op does while the database recovers from a restore or a restart.
type recoveryMode int

const (
	refuse         recoveryMode = iota // until the recovery is over
	refuseIfBehind                     // only until all facts are back
	mergeOnly                          // store facts, and leave their orders to FinishCatchUp
	onlyIfBehind                       // as mergeOnly, and refuse at any other time
)

func (m recoveryMode) refuses(state store.RecoveryState) bool {
	if m == onlyIfBehind {
		return !state.Behind
	}
	return m != mergeOnly && state.Behind || m == refuse && (state.OrdersToDerive || !state.GateOpen)
}

// transaction is a [store.Tx], or a dry run's overlay of one.
type transaction interface {
	RecoveryState(context.Context) (store.RecoveryState, error)
	Advance([]store.Advance)
	Seen(context.Context, []event.Key) (map[event.Key]bool, error)
	Events(context.Context, []event.Key, []time.Time) ([]*event.Event, error)
	Load(context.Context, order.Scope) (order.Rows, error)
	PaymentEvents(context.Context, []payment.Key) ([]*event.Event, error)
	ProviderTxns(context.Context, []store.TxnRequest) ([]event.ProviderTxn, error)
	TakeOrdersToDerive(context.Context, []string) ([]string, error)
	Unpublished(ctx context.Context, subjects []string) (map[string][]event.Key, store.ReadBack, error)
	AreToDerive(context.Context, []string) ([]string, error)
	Save(store.Writes)
}

// A scopeError names rows that the op turned out to need, such as the payment behind an alias. Locking them now
// would break the lock order, so the transaction starts again with them.
type scopeError struct{ missing order.Scope }

func (scopeError) Error() string { return "the transaction needs rows that it has not loaded" }

// run commits an op. Its steps may run several times, and only the last time counts.
func (e *Engine) run(ctx context.Context, op op) (result Result, err error) {
	begin := e.store.Transact
	if op.readOnly || e.dryRun != nil {
		begin = e.store.Read
	}
	for {
		err = begin(ctx, func(tx *store.Tx) (err error) {
			result, err = e.runOnce(ctx, e.dryRun.over(tx), op)
			return err
		})
		narrow, tooNarrow := errors.AsType[scopeError](err)
		if !tooNarrow {
			return result, err
		}
		op.scope = op.scope.With(narrow.missing)
	}
}

func (e *Engine) runOnce(ctx context.Context, tx transaction, op op) (_ Result, err error) {
	// 1. Move the offsets, which fences off an evicted worker, and find the duplicates.
	tx.Advance(op.advances)
	var work event.Work
	if op.dedup != nil {
		if work, err = op.dedup(ctx, tx); err != nil {
			return Result{}, err
		}
	}

	// 2. Lock and load.
	rows, err := tx.Load(ctx, op.scope.With(work.Scope()))
	if err != nil {
		return Result{}, err
	}
	recovery, err := tx.RecoveryState(ctx)
	if err != nil {
		return Result{}, err
	}
	if op.inRecovery.refuses(recovery) {
		return Result{}, ErrRecovering
	}
	set := order.NewWorkingSet(e.policy, rows)
	work.At = time.Now().UTC().Truncate(time.Microsecond) // the precision that PostgreSQL keeps

	// 3. Plan, merge and derive, in memory. Check for missing rows first: they may have caused the error.
	err = applyOp(ctx, tx, op, set, &work, recovery)
	if missing := set.Missing(); !missing.IsEmpty() {
		return Result{}, scopeError{missing}
	} else if err != nil {
		return Result{}, err
	}

	// 4. Save it all, with the messages for the outbox.
	if work.Outbox, err = messages(work, &set.View); err != nil {
		return Result{}, err
	}
	tx.Save(store.Writes{Work: work, DeriveLater: recovery.Behind, Quarantined: append(quarantine(work), op.quarantined...), Cleared: op.cleared})
	return Result{work, &set.View, recovery.Epoch}, nil
}

// applyOp runs the rules, and fills in the work. While the database is behind, it derives nothing.
func applyOp(ctx context.Context, tx transaction, op op, set *order.WorkingSet, work *event.Work, recovery store.RecoveryState) (err error) {
	defer catchPanic(&err)
	if op.plan != nil {
		events, republish, err := op.plan(ctx, tx, &set.View, work.At)
		if err != nil {
			return err
		}
		trace := tracing.From(ctx).Parent()
		for i := range events {
			events[i].Trace = cmp.Or(events[i].Trace, trace)
			work.Entries = append(work.Entries, event.Entry{Event: &events[i]})
		}
		for _, id := range republish {
			set.Republish(id)
		}
	}
	if op.restore != nil {
		if err := op.restore(ctx, tx, set); err != nil {
			return err
		}
	}
	if err := withdraw(ctx, tx, set, work); err != nil {
		return err
	}

	merge(op, set, work)
	if recovery.Behind {
		err := placeByReceipt(ctx, tx, set, work.Entries)
		work.Payments, work.Derivations = set.ChangedPayments(), set.SkipDerive()
		return err
	}

	if recovery.OrdersToDerive && op.inRecovery == mergeOnly {
		if err := leaveToCatchUp(ctx, tx, set); err != nil {
			return err
		}
	}
	work.Payments, work.Derivations = set.ChangedPayments(), set.Derive(work.At)
	for i, entry := range work.Entries {
		if o := (Result{view: &set.View}).OrderOf(entry); entry.Outcome == event.Applied && (o == nil || !o.Exists()) {
			work.Entries[i].Outcome = event.Held
		}
	}
	return nil
}

// merge gives each entry its outcome, or moves it to those that are over a limit.
func merge(op op, set *order.WorkingSet, work *event.Work) {
	entries, interims := work.Entries[:0], newInterims(work)
	for _, entry := range work.Entries {
		if entry.Outcome == event.Duplicate {
			entries = append(entries, entry)
			continue
		}
		if entry.Kind == event.KindReport {
			if err := set.CheckLimits(entry.Source, *entry.Report); err != nil {
				work.OverLimit = append(work.OverLimit, event.OverLimit{Event: entry.Event, Why: err.Error()})
				continue
			}
		}
		if op.local {
			entry.Local, entry.ReceivedAt = true, work.At
		}
		interims.noteBefore(entry.Event, set)
		entry.Outcome = event.Stale
		if entry.MergeInto(set) {
			entry.Outcome = event.Applied
		}
		entries = append(entries, entry)
	}
	work.Entries = entries
}

package engine

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/internal/store/format"
)

var (
	errPanic       = errors.New("the rules panicked")
	errUnencodable = errors.New("cannot encode event")
)

// catchPanic is for a defer. A bug that one event or row brings out must not take the process down each time it is read.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errPanic, cause)
	}
}

// IsRecordFault reports whether an error comes from one of the events, or from a row that one needs. Trying again
// cannot help then, but the other events can be applied without it.
func IsRecordFault(err error) bool {
	return errors.Is(err, errPanic) || errors.Is(err, errUnencodable) || store.IsBadData(err)
}

// maxRuleFaults is how many items in a row a constraint or a trigger may refuse before it is taken to refuse all.
const maxRuleFaults = 20

// A RuleGuard tells a constraint or a trigger that refuses some items from one that refuses all, which is the
// database's fault. It is safe for concurrent use.
type RuleGuard struct{ streak atomic.Int64 }

// Committed ends the streak of refusals, if a transaction wrote anything that could have been refused.
func (g *RuleGuard) Committed(result Result) {
	if len(result.Outbox) > 0 || slices.ContainsFunc(result.Entries, func(e event.Entry) bool { return e.Outcome != event.Duplicate }) {
		g.streak.Store(0)
	}
}

// An Isolation says which errors, besides a record's fault, make [IsolateWith] skip an item.
type Isolation struct {
	// Rules lets it skip items that a constraint or a trigger refuses. It is nil where a skipped item would not be tried again.
	Rules *RuleGuard
	Also  func(error) bool // may be nil
}

// reported returns the isolation for work whose caller is told of each skipped item, and can ask for it again.
func reported() Isolation {
	return Isolation{Rules: &RuleGuard{}, Also: func(err error) bool { return errors.Is(err, format.ErrNewer) }}
}

// Isolate is [IsolateWith] for work that will not try a skipped item again.
func Isolate[Item any](items []Item, work func([]Item) error, skip func(Item, error) error) error {
	return IsolateWith(Isolation{}, items, work, skip)
}

// IsolateWith runs work on some items. After an error that may be one item's, it runs it on each half, until the item
// at fault is alone. It gives that item to skip, and goes on with the others.
func IsolateWith[Item any](how Isolation, items []Item, work func([]Item) error, skip func(Item, error) error) error {
	err := work(items)
	if err == nil || len(items) == 0 || !IsRecordFault(err) && (how.Also == nil || !how.Also(err)) {
		return err
	}
	if half := len(items) / 2; half > 0 {
		if err := IsolateWith(how, items[:half], work, skip); err != nil {
			return err
		}
		return IsolateWith(how, items[half:], work, skip)
	}
	if store.BreaksRule(err) && (how.Rules == nil || how.Rules.streak.Add(1) > maxRuleFaults) {
		return err
	}
	return skip(items[0], err)
}

// A SkippedError is why one of many items was left out. Its text quotes no value.
type SkippedError struct{ Cause error }

func (e SkippedError) Error() string { return store.Explain(e.Cause) }

// quarantine returns the rejections of the records whose events are past a limit.
func quarantine(work event.Work) (rejections []store.Rejection) {
	for _, r := range work.OverLimit {
		if r.Position != nil {
			rejections = append(rejections, store.Quarantined(*r.Position, r.Endpoint, store.Unreadable, r.Why, work.At))
		}
	}
	return slices.CompactFunc(rejections, func(a, b store.Rejection) bool { return a.ID == b.ID })
}

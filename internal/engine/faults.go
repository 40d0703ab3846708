package engine

import (
	"errors"
	"slices"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store"
)

var errPanic = errors.New("the rules panicked")

// IsRecordFault reports whether an error comes from one of the events, or from a row that one needs. Trying again
// cannot help then, but the other events can be applied without it.
func IsRecordFault(err error) bool { return errors.Is(err, errPanic) || store.IsBadData(err) }

// Isolate runs work on some items. After a record's fault it runs it on each half, until the item at fault is
// alone. It gives that item to skip, and goes on with the others.
func Isolate[Item any](items []Item, work func([]Item) error, skip func(Item, error) error) error {
	err := work(items)
	switch half := len(items) / 2; {
	case !IsRecordFault(err) || len(items) == 0:
		return err
	case half == 0:
		return skip(items[0], err)
	default:
		if err := Isolate(items[:half], work, skip); err != nil {
			return err
		}
		return Isolate(items[half:], work, skip)
	}
}

// quarantine returns the rejections of the records whose events are past a limit.
func quarantine(work event.Work) (rejections []store.Rejection) {
	for _, r := range work.OverLimit {
		if r.Position != nil {
			rejections = append(rejections, store.Quarantined(*r.Position, r.Endpoint, store.Unreadable, r.Why, work.At))
		}
	}
	return slices.CompactFunc(rejections, func(a, b store.Rejection) bool { return a.ID == b.ID })
}

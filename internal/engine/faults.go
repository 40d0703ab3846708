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

// quarantine returns the rejections of the records whose events are past a limit.
func quarantine(work event.Work) (rejections []store.Rejection) {
	for _, r := range work.OverLimit {
		if r.Position != nil {
			rejections = append(rejections, store.Quarantined(*r.Position, r.Endpoint, store.Unreadable, r.Why, work.At))
		}
	}
	return slices.CompactFunc(rejections, func(a, b store.Rejection) bool { return a.ID == b.ID })
}

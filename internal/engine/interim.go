package engine

import (
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// maxEventGap is how far apart two events of a payment may have been received, and still be booked as one change.
const maxEventGap = time.Minute

// interims keeps a payment's state between two events that came far apart. A catch-up can have weeks in one batch, and
// must book the same movements as were booked when the events came one by one.
type interims struct {
	work   *event.Work
	latest map[payment.Key]time.Time
}

func newInterims(work *event.Work) interims {
	work.Interims = map[payment.Key][]event.Interim{}
	return interims{work, make(map[payment.Key]time.Time, len(work.Entries))}
}

func (in interims) noteBefore(e *event.Event, set *order.WorkingSet) {
	if e.Report == nil || len(in.work.Withdrawn) > 0 { // a reprocess books only what it changes in the end
		return
	}
	p := set.Payment(e.Report.Key(e.Source))
	if last, found := in.latest[p.Key]; found && e.ReceivedAt.Sub(last).Abs() > maxEventGap {
		in.work.Interims[p.Key] = append(in.work.Interims[p.Key], event.Interim{Payment: p.With(nil), ReceivedAt: last})
	}
	in.latest[p.Key] = e.ReceivedAt
}

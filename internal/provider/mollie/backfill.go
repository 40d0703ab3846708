package mollie

import (
	"context"
	"iter"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/jsonfield"
)

const (
	day = 24 * time.Hour
	// changesKept is a bound of Tillwire's own: Mollie names none.
	changesKept = 365 * day
)

// A list is in order of creation, and has no filter. So it is read back to where an entry that was made then may still change.
// An open payment needs no such look back: once it is known, the checks of its order follow it.
var lists = []struct {
	collection string
	lookBack   time.Duration
}{{payments, 0}, {refunds, 14 * day}, {chargebacks, 180 * day}}

// ListChanges lists the payments that were made in a window, and the refunds and chargebacks that may have changed in it.
func (a api) ListChanges(ctx context.Context, from, until time.Time) iter.Seq2[[]provider.Change, error] {
	return func(yield func([]provider.Change, error) bool) {
		for _, list := range lists {
			oldest := from.Add(-list.lookBack).Truncate(time.Second).UnixMicro()
			for page, err := range a.pages(ctx, "", list.collection) {
				changes, reachedOldest := a.changesIn(list.collection, page, oldest, from, until)
				if !yield(changes, err) || err != nil {
					return
				}
				if reachedOldest {
					break
				}
			}
		}
	}
}

func (a api) changesIn(collection string, page []jsonfield.Object, oldest int64, from, until time.Time) (changes []provider.Change, reachedOldest bool) {
	for _, entry := range page {
		createdAt := entry.Time("createdAt")
		reachedOldest = createdAt != 0 && createdAt < oldest
		report, ignored := a.report(collection, entry, until.UnixMicro())
		if reachedOldest || ignored != "" || createdAt > until.UnixMicro() {
			continue
		}
		if own := report.Facts[0]; own.Kind != payment.KindRefund || own.Stage != payment.StagePending {
			report.Facts = report.Facts[:1]
			changes = append(changes, provider.Change{Report: report, Undated: createdAt < from.Truncate(time.Second).UnixMicro()})
		}
	}
	return changes, reachedOldest
}

package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A timelineEntry is one line of a timeline: an event, a decision or a change.
type timelineEntry struct {
	At          time.Time
	Day         string // set on the first entry of each day
	Event       *event.Entry
	Description string // of the event
	Decision    *order.Decision
	Change      *order.Change
}

// timeline takes events newest first, and returns entries oldest first. The sort is stable, so an event or decision
// comes before a change with the same time.
func timeline(view store.OrderView, events []event.Entry) (entries []timelineEntry) {
	for i, entry := range slices.Backward(events) {
		if entry.Decision == nil { // decisions come from the order below, since retention deletes their events
			entries = append(entries, timelineEntry{At: entry.ReceivedAt, Event: &events[i], Description: describeEvent(entry)})
		}
	}
	for _, decision := range view.Order.Decisions {
		entries = append(entries, timelineEntry{At: decision.At, Decision: &decision})
	}
	for _, change := range view.History {
		entries = append(entries, timelineEntry{At: change.At, Change: &change})
	}
	slices.SortStableFunc(entries, func(a, b timelineEntry) int { return a.At.Compare(b.At) })
	last := ""
	for i := range entries {
		if day := entries[i].At.UTC().Format("Monday, 2 January 2006"); day != last {
			entries[i].Day, last = day, day
		}
	}
	return entries
}

var shopEvents = map[string]string{
	event.OrderRegistered:    "The shop registered the order.",
	event.OrderAmended:       "The shop amended the order's total.",
	event.OrderCancelled:     "The shop cancelled the order.",
	event.OrderNonRefundable: "The shop made the order non-refundable.",
	event.OrderRefundable:    "The shop made the order refundable.",
}

// describeEvent puts an event's facts into sentences.
func describeEvent(entry event.Entry) string {
	if entry.Report == nil {
		return shopEvents[entry.Type]
	}
	var sentences []string
	for _, fact := range entry.Report.Facts {
		if sentence := fact.Describe(formatMoney); sentence != "" {
			sentences = append(sentences, sentence+".")
		}
	}
	return cmp.Or(strings.Join(sentences, " "), "It linked the payment to an order, or to another of its ids.")
}

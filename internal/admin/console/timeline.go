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
	Day         string // set on a day's first
	Event       *event.Entry
	Description string // by the event
	Decision    *order.Decision
	Change      *order.Change
}

// timeline runs oldest first, and takes events that run newest first. A cause that shares its time with
// its effect comes before it.
func timeline(view store.OrderView, events []event.Entry) (entries []timelineEntry) {
	for i, entry := range slices.Backward(events) {
		if entry.Decision == nil { // the order remembers its decisions for longer than their events are kept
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
	event.OrderRegistered:    "The shop gave the order its total.",
	event.OrderCancelled:     "The shop gave the order up.",
	event.OrderNonRefundable: "The shop said that the order may no longer be refunded.",
	event.OrderRefundable:    "The shop said that the order may be refunded.",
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

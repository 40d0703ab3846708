package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// A timelineEntry is one line of a timeline: an event, a decision, an amendment or a change.
type timelineEntry struct {
	At        time.Time
	Day       string // set on the first entry of each day
	Event     *timelineEvent
	Decision  *order.Decision
	Amendment *order.Amendment
	Change    *order.Change
}

type timelineEvent struct {
	event.Entry
	Description  string
	ProviderTime time.Time // zero if it has none
	OtherOrders  []string  // that it names
}

// Has reports whether an id is the event's own, or that of something which it tells of.
func (e *timelineEvent) Has(id string) bool {
	return id != "" && (id == e.ID || id == e.Subject() ||
		e.Report != nil && slices.ContainsFunc(e.Report.Facts, func(f payment.Fact) bool { return f.ID == id && f.Kind.Spec().ID == payment.ProviderID }))
}

// timeline takes events newest first, and returns entries oldest first. The sort is stable, so what caused a change
// comes before it. Decisions and amendments come from the order, since retention deletes their events.
func timeline(view store.OrderView, events []event.Entry, amounts itemAmounts) (entries []timelineEntry) {
	amendments := view.Order.Terms.Amendments
	listed := len(amendments) // the older ones were of a total that the shop has since replaced
	for _, entry := range events {
		if entry.Kind == event.KindTerms && entry.Type == event.OrderAmended && listed > 0 {
			listed--
		} else if entry.Decision == nil {
			entries = append(entries, timelineEntry{At: entry.ReceivedAt, Event: newTimelineEvent(entry, view.Order.ID, amounts)})
		}
	}
	slices.Reverse(entries)
	for _, amendment := range amendments {
		entries = append(entries, timelineEntry{At: amendment.At, Amendment: &amendment})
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

func newTimelineEvent(entry event.Entry, orderID string, amounts itemAmounts) *timelineEvent {
	shown := &timelineEvent{Entry: entry, Description: describeEvent(entry, amounts)}
	if entry.Report != nil && entry.Type != event.PaymentImported {
		shown.ProviderTime = providerTime(entry.Report.Facts)
		shown.OtherOrders = slices.DeleteFunc(entry.Report.Orders(), func(id string) bool { return id == orderID })
	}
	return shown
}

// describeEvent puts an event's facts into sentences.
func describeEvent(entry event.Entry, amounts itemAmounts) string {
	var sentences []string
	switch total := entry.Total; {
	case entry.Kind == event.KindLookup:
		return "The provider said only that something changed, which Tillwire then asks it about."
	case total != nil && entry.Type == event.OrderAmended:
		sentences = append(sentences, "The total was amended to "+formatMoney(total.Units, total.Currency)+".")
	case total != nil && (entry.Type == event.OrderRegistered || entry.Kind == event.KindImport):
		sentences = append(sentences, "The shop registered the order with a total of "+formatMoney(total.Units, total.Currency)+".")
	case entry.Report == nil:
		return shopEvents[entry.Type]
	}
	if entry.Report != nil {
		for _, fact := range entry.Report.Facts {
			if sentence := amounts.fill(entry.Report.Key(entry.Source), fact).Describe(formatMoney); sentence != "" {
				sentences = append(sentences, sentence+".")
			}
		}
	}
	return cmp.Or(strings.Join(sentences, " "), "It linked the payment to an order, or to another of its ids.")
}

// datedKinds are those whose time is when the provider says that it happened. Others hold a deadline or a rank there.
var datedKinds = []payment.Kind{
	payment.KindAttempt, payment.KindApproval, payment.KindCapture, payment.KindSuccessTime, payment.KindRefund, payment.KindRefundTotal,
	payment.KindRelease, payment.KindDispute, payment.KindDisputeOutcome, payment.KindChargeback,
}

// providerTime returns the latest time that some facts give, or zero.
func providerTime(facts []payment.Fact) (latest time.Time) {
	for _, fact := range facts {
		isRange := fact.Kind == payment.KindSuccessTime && fact.Began != 0
		if at := time.UnixMicro(fact.At); slices.Contains(datedKinds, fact.Kind) && !isRange && fact.At > payment.AfterUndated(0) && at.After(latest) {
			latest = at
		}
	}
	return latest
}

package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

// A moment is one line of a timeline: an event, a decision or a change.
type moment struct {
	At       time.Time
	Day      string // set on a day's first
	Event    *store.Entry
	Said     string // by the event
	Decision *order.Decision
	Change   *order.Change
}

// timeline runs oldest first, and takes events that run newest first. A cause that shares its time with
// its effect comes before it.
func timeline(view store.OrderView, events []store.Entry) (moments []moment) {
	for i, entry := range slices.Backward(events) {
		if entry.Decision == nil { // the order remembers its decisions for longer than their events are kept
			moments = append(moments, moment{At: entry.ReceivedAt, Event: &events[i], Said: said(entry)})
		}
	}
	for _, decision := range view.Order.Decisions {
		moments = append(moments, moment{At: decision.At, Decision: &decision})
	}
	for _, change := range view.History {
		moments = append(moments, moment{At: change.At, Change: &change})
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.At.Compare(b.At) })
	last := ""
	for i := range moments {
		if day := moments[i].At.UTC().Format("Monday, 2 January 2006"); day != last {
			moments[i].Day, last = day, day
		}
	}
	return moments
}

var shopEvents = map[string]string{
	event.OrderRegistered: "The shop gave the order its total.",
	event.OrderCancelled:  "The shop gave the order up.",
	event.OrderFinal:      "The shop said that the order may no longer be refunded.",
	event.OrderRefundable: "The shop said that the order may be refunded.",
}

// said puts an event's facts into sentences.
func said(entry store.Entry) string {
	if entry.Report == nil {
		return shopEvents[entry.Type]
	}
	var sentences []string
	for _, fact := range entry.Report.Facts {
		if sentence := tell(fact); sentence != "" {
			sentences = append(sentences, sentence+".")
		}
	}
	return cmp.Or(strings.Join(sentences, " "), "It linked the payment to an order, or to another of its ids.")
}

var stageVerbs = map[order.Stage]string{
	order.StagePending: "is pending", order.StageAuthorized: "was authorized", order.StageSucceeded: "succeeded",
	order.StageFailed: "failed", order.StageCancelled: "was cancelled",
	order.StageInquiry: "is at the inquiry stage", order.StageOpen: "is open", order.StageWon: "was won", order.StageLost: "was lost",
}

// tell returns nothing for a fact that only links ids, or says that nothing happened.
func tell(f order.Fact) string {
	amount := formatMoney(f.Amount, f.Currency)
	outcome := stageVerbs[f.Stage]
	if f.Amount > 0 {
		outcome = "of " + amount + " " + outcome
	}
	switch {
	case f.Kind == order.Attempt && f.Captured > 0 && f.Captured != f.Amount:
		return fmt.Sprintf("The payment %s, with %s captured", outcome, formatMoney(f.Captured, f.Currency))
	case f.Kind == order.Attempt:
		return "The payment " + outcome
	case f.Kind == order.Capture, f.Kind == order.Refund, f.Kind == order.Dispute:
		return fmt.Sprintf("A %s %s", f.Kind, outcome)
	case f.Kind == order.Ruling:
		return "A dispute " + outcome
	case f.Kind == order.Presumption:
		return amount + " counts as captured, since capture is automatic"
	case f.Kind == order.Reversal:
		return "What was captured is refunded"
	case f.Kind == order.RefundTotal && f.Amount > 0:
		return "Refunds stand at " + amount
	case f.Kind == order.Approval && f.Amount > 0:
		return amount + " was approved"
	case f.Kind == order.Release && f.Amount > 0:
		return amount + " of the hold was released"
	case f.Kind == order.Conversion:
		return "It stands for " + amount
	case f.Kind == order.Reservation:
		return "Other attempts are kept off until " + time.UnixMicro(f.At).UTC().Format("2 Jan, 15:04")
	case f.Kind == order.Unconfirmed:
		return "Its money counts once the provider's API agrees"
	case f.Kind == order.Confirmation:
		return "The provider's API says that the payment " + outcome
	case f.Kind == order.Doubt && f.Stage == order.StageOpen:
		return "An unsigned word says that the payment failed after all"
	case f.Kind == order.Doubt:
		return "The doubt about the payment is cleared"
	case f.Kind == order.Unsettled && f.Stage != "":
		return "The provider could not settle the payment"
	case f.Kind == order.Unsettled:
		return "The payment is no longer stuck"
	default:
		return ""
	}
}

package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/event"
	"github.com/tillwire/tillwire/internal/rules"
	"github.com/tillwire/tillwire/internal/store"
)

// A moment is one line of a timeline: an event, a decision or a change.
type moment struct {
	At       time.Time
	Day      string // set on a day's first
	Event    *store.Entry
	Said     string // by the event
	Decision *rules.Decision
	Change   *rules.Change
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

var stageVerbs = map[rules.Stage]string{
	rules.StagePending: "is pending", rules.StageAuthorized: "was authorized", rules.StageSucceeded: "succeeded",
	rules.StageFailed: "failed", rules.StageCancelled: "was cancelled",
	rules.StageInquiry: "is at the inquiry stage", rules.StageOpen: "is open", rules.StageWon: "was won", rules.StageLost: "was lost",
}

// tell returns nothing for a fact that only links ids, or says that nothing happened.
func tell(f rules.Fact) string {
	amount := formatMoney(f.Amount, f.Currency)
	outcome := stageVerbs[f.Stage]
	if f.Amount > 0 {
		outcome = "of " + amount + " " + outcome
	}
	switch {
	case f.Kind == rules.Attempt && f.Captured > 0 && f.Captured != f.Amount:
		return fmt.Sprintf("The payment %s, with %s captured", outcome, formatMoney(f.Captured, f.Currency))
	case f.Kind == rules.Attempt:
		return "The payment " + outcome
	case f.Kind == rules.Capture, f.Kind == rules.Refund, f.Kind == rules.Dispute:
		return fmt.Sprintf("A %s %s", f.Kind, outcome)
	case f.Kind == rules.Ruling:
		return "A dispute " + outcome
	case f.Kind == rules.Presumption:
		return amount + " counts as captured, since capture is automatic"
	case f.Kind == rules.Reversal:
		return "What was captured is refunded"
	case f.Kind == rules.RefundTotal && f.Amount > 0:
		return "Refunds stand at " + amount
	case f.Kind == rules.Approval && f.Amount > 0:
		return amount + " was approved"
	case f.Kind == rules.Release && f.Amount > 0:
		return amount + " of the hold was released"
	case f.Kind == rules.Conversion:
		return "It stands for " + amount
	case f.Kind == rules.Reservation:
		return "Other attempts are kept off until " + time.UnixMicro(f.At).UTC().Format("2 Jan, 15:04")
	case f.Kind == rules.Unconfirmed:
		return "Its money counts once the provider's API agrees"
	case f.Kind == rules.Confirmation:
		return "The provider's API says that the payment " + outcome
	case f.Kind == rules.Doubt && f.Stage == rules.StageOpen:
		return "An unsigned word says that the payment failed after all"
	case f.Kind == rules.Doubt:
		return "The doubt about the payment is cleared"
	case f.Kind == rules.Unsettled && f.Stage != "":
		return "The provider could not settle the payment"
	case f.Kind == rules.Unsettled:
		return "The payment is no longer stuck"
	default:
		return ""
	}
}

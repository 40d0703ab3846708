package order_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/core/payment/paymenttest"
)

func TestMain(m *testing.M) { paymenttest.Main(m) }

var (
	orderIDs = []string{"A", "B"}
	// homeOrder is the order that each payment's events name. Only an operator's assignment names another,
	// since a payment whose events name two orders stays with the first to arrive.
	homeOrder  = map[string]string{"a": "A", "b": "A", "c": "B", "d": "B"}
	paymentIDs = []string{"a", "b", "c", "d"}
	// Nothing is reported under the ids 1 and 2, so several payments may have them as aliases.
	anyFact = paymenttest.Fact([]string{"1", "2"}, orderIDs)
)

// anyReport is about one of four payments, by its id or by its alias, with or without its order.
var anyReport = rapid.Custom(func(t *rapid.T) payment.Report {
	id := rapid.SampledFrom(paymentIDs).Draw(t, "payment")
	report := unnamed(id, rapid.SliceOfN(anyFact, 1, 2).Draw(t, "facts")...)
	for i, fact := range report.Facts {
		switch {
		case fact.Kind == payment.KindOrderRef:
			report.Facts[i] = payment.OrderRef(homeOrder[id])
		case fact.Kind == payment.KindRenewal && fact.ID != "":
			report.Facts[i].ID = "renewal of " + id
		case fact.Kind == payment.KindAlias:
			report.Facts[i] = payment.Alias(fact.ID)
		case fact.Kind == payment.KindDisputeOutcome && fact.ID == "2":
			report.Facts[i].ID = id
		}
	}
	if rapid.IntRange(0, 3).Draw(t, "adjusted") == 3 {
		kind := rapid.SampledFrom(payment.AdjustmentKinds).Draw(t, "adjustment")
		report.Facts = append(report.Facts, priced(rapid.SampledFrom([]int64{total, 2500}).Draw(t, "price"), sizes{kind: 2500})...)
	}
	switch rapid.IntRange(0, 3).Draw(t, "link") {
	case 2:
		report.Facts = append(report.Facts, payment.Alias(id+"-charge"))
	case 3:
		report.Payment += "-charge"
	}
	if rapid.IntRange(0, 2).Draw(t, "names the order") < 2 {
		report.Facts = append(report.Facts, payment.OrderRef(homeOrder[id]))
	}
	return report
})

// An input is one event of a history: a report, an order's terms or a decision.
type input struct {
	Report   *payment.Report
	OrderID  string
	Terms    *Terms
	Decision *Decision
}

func (in input) GoString() string {
	return fmt.Sprintf("{%s %+v %+v %+v}", in.OrderID, in.Report, in.Terms, in.Decision)
}

func (in input) mergeInto(set *WorkingSet) {
	switch {
	case in.Report != nil:
		set.Merge(source, *in.Report)
	case in.Terms != nil:
		set.SetTerms(in.OrderID, *in.Terms)
	default:
		set.AddDecision(in.OrderID, *in.Decision)
	}
}

// anyHistory returns the events of two orders, with a working set that got them all before it derived anything.
func anyHistory(t *rapid.T, policy Policy) ([]input, *WorkingSet) {
	var inputs []input
	set := NewWorkingSet(policy, Rows{})
	add := func(in input) {
		inputs = append(inputs, in)
		in.mergeInto(set)
	}
	for _, report := range rapid.SliceOfN(anyReport, 1, 14).Draw(t, "reports") {
		add(input{Report: &report})
	}
	for _, id := range orderIDs {
		if policy.CreateUnknownOrders && id == "B" { // it is made from its payments
			continue
		}
		terms := Terms{Revision: 1, Since: now, Amount: new(int64(total)), Currency: "USD", PartialPayments: rapid.IntRange(0, 3).Draw(t, "parts") == 3}
		terms.Shipped = rapid.IntRange(0, 7).Draw(t, "shipped") == 7
		add(input{OrderID: id, Terms: new(terms)})
		if rapid.IntRange(0, 5).Draw(t, "the shop cancels") == 5 {
			terms.Revision, terms.Cancellation = 2, 2
			add(input{OrderID: id, Terms: &terms})
		}
	}
	set.Derive(now)

	for _, id := range orderIDs {
		if amount := rapid.SampledFrom([]int64{total, total, 2500, 7500}).Draw(t, "amended to"); set.Order(id).Registered() {
			if terms, _ := set.Amend(id, amount, operator, now); terms != nil {
				add(input{OrderID: id, Terms: terms})
			}
		}
	}
	set.Derive(now)

	for _, id := range orderIDs {
		for _, review := range set.Order(id).Reviews {
			action := rapid.SampledFrom([]Action{"", Accept, Dismiss}).Draw(t, "action")
			if review.Reason == ForbiddenTransition && action == Dismiss {
				continue // a dismissal keeps the status that the order had, and that does depend on arrival
			}
			if decision, err := set.Order(id).Resolve(review.ID, action, operator, now); action != "" && err == nil {
				add(input{OrderID: id, Decision: &decision})
			}
		}
	}
	set.Derive(now)
	return inputs, set
}

func TestArrivalOrderDoesNotMatter(t *testing.T) {
	reached := map[Status]bool{}
	rapid.Check(t, func(t *rapid.T) {
		policy := Policy{CreateUnknownOrders: rapid.Bool().Draw(t, "creates unknown orders"), CutOver: rapid.SampledFrom([]int64{0, 0, 2}).Draw(t, "cut-over")}
		inputs, atOnce := anyHistory(t, policy)
		repeats := rapid.SliceOfN(rapid.SampledFrom(inputs), 0, 5).Draw(t, "repeats")
		arrivals := rapid.Permutation(slices.Concat(inputs, repeats)).Draw(t, "arrivals")

		shuffled, histories := NewWorkingSet(policy, Rows{}), map[string][]Change{}
		for i, in := range arrivals {
			in.mergeInto(shuffled)
			if i < len(arrivals)-1 && !rapid.Bool().Draw(t, "ends a batch") {
				continue
			}
			for _, d := range shuffled.Derive(now) {
				if d.Order.Historical && slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Ship || c.Type == TypePaid }) {
					t.Fatalf("a historical order is to ship: %+v", d.Changes)
				}
				histories[d.Order.ID] = append(histories[d.Order.ID], d.Changes...)
				checkHistory(t, d.Order, histories[d.Order.ID])
			}
		}

		for _, id := range orderIDs {
			// A stuck review needs an unpaid order, so it differs while a forbidden move waits for a decision.
			if both := []*Order{shuffled.Order(id), atOnce.Order(id)}; both[0].Status != both[1].Status {
				for _, o := range both {
					o.Reviews = slices.DeleteFunc(o.Reviews, func(r Review) bool { return r.Reason == Stuck })
				}
			}
			// Whether an order shipped and was taken back before it was paid does depend on arrival, and a review says so.
			o := shuffled.Order(id)
			o.Reviews = slices.DeleteFunc(o.Reviews, func(r Review) bool { return r.Cause.Code == CausePaidAgain })
			got, want := outcomeOf(shuffled.Order(id)), outcomeOf(atOnce.Order(id))
			if want.status == "" { // an order that was made from a payment stays when an operator assigns that to another
				got.status, want.status = cmp.Or(got.status, Pending), Pending
			}
			if got != want {
				t.Errorf("shuffled, order %s ends at %+v; at once, at %+v", id, got, want)
			}
			reached[want.status] = true
		}
	})
	expect(t, "statuses that were reached", len(reached), len(Statuses))
}

// checkHistory holds a history to the table of transitions, which is written out again here on purpose.
func checkHistory(t *rapid.T, o *Order, history []Change) {
	allowed := map[Status][]Status{
		Pending:           {Authorized, Paid, Failed, Cancelled},
		Authorized:        {Paid, Failed, Cancelled},
		Failed:            {Authorized, Paid, Cancelled},
		Cancelled:         {Authorized, Paid, Failed},
		Paid:              {PartiallyRefunded, Refunded, Disputed, ChargedBack},
		PartiallyRefunded: {Refunded, Disputed, ChargedBack},
		Disputed:          {Paid, PartiallyRefunded, Refunded, ChargedBack},
		ChargedBack:       {Paid, PartiallyRefunded, Refunded, Disputed},
	}
	if !o.Exists() {
		return
	}
	accepted := slices.ContainsFunc(o.Decisions, func(d Decision) bool { return d.Reason == ForbiddenTransition })
	if len(o.Terms.Amendments) > 0 {
		allowed[PartiallyRefunded] = append(allowed[PartiallyRefunded], Paid)
	}
	ships := len(slices.DeleteFunc(slices.Clone(history), func(c Change) bool { return !c.Ship }))
	if ships > 1 || ships == 0 && !o.Historical && (o.Status == Paid || o.Status == PartiallyRefunded) {
		t.Fatalf("a %s order was to ship %d times in %+v", o.Status, ships, history)
	}
	at, sequence, paidEvents, ids := Pending, int64(0), 0, map[string]bool{}
	for _, change := range history {
		if change.From != at || change.To != at && !slices.Contains(allowed[at], change.To) && !accepted {
			t.Fatalf("the history moves from %s to %s while the order is %s", change.From, change.To, at)
		}
		if change.Sequence <= sequence {
			t.Fatalf("the sequence falls from %d to %d", sequence, change.Sequence)
		}
		if ids[change.ID] {
			t.Fatalf("two changes have the id %s in %+v", change.ID, history)
		}
		if change.Type == TypePaid {
			paidEvents++
		}
		at, sequence, ids[change.ID] = change.To, change.Sequence, true
	}
	if at != o.Status || paidEvents > 1 || (paidEvents == 0) != at.Unpaid() && !accepted && !o.Historical {
		t.Fatalf("a %s order has the history %+v", o.Status, history)
	}
}

func BenchmarkAPaidAndPartlyRefundedOrder(b *testing.B) {
	reports := []payment.Report{
		about("a", attempt(payment.StageAuthorized, total, 0, 1)),
		about("a", succeeded(total), payment.Alias("charge")),
		unnamed("charge", refund("1", payment.StageSucceeded, 700, 9, 9)),
	}
	b.ReportAllocs()
	for b.Loop() {
		registeredShop().receive(reports...)
	}
}

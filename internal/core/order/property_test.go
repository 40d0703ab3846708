package order_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	. "github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// TestMain fixes the seed. Explore further with: go test ./internal/core/order -rapid.seed=0 -rapid.checks=100000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// anyFact draws from few values, so that words meet on one subject and tie.
var anyFact = rapid.Custom(func(t *rapid.T) payment.Fact {
	stages := map[payment.Kind][]payment.Stage{
		payment.KindAttempt:        {payment.StageSucceeded, payment.StagePending, payment.StageFailed, payment.StageAuthorized, payment.StageCancelled},
		payment.KindCapture:        {payment.StagePending, payment.StageSucceeded, payment.StageFailed},
		payment.KindRefund:         {payment.StagePending, payment.StageSucceeded, payment.StageFailed},
		payment.KindDispute:        {payment.StageInquiry, payment.StageOpen, payment.StageWon, payment.StageLost},
		payment.KindDisputeOutcome: {payment.StageInquiry, payment.StageOpen, payment.StageWon, payment.StageLost},
	}
	kinds := []payment.Kind{payment.KindAttempt, payment.KindAttempt, payment.KindAttempt, payment.KindRefund, payment.KindRefundTotal, payment.KindDispute, payment.KindCapture, payment.KindApproval, payment.KindRelease, payment.KindConversion, payment.KindAutoCapture, payment.KindFullRefund, payment.KindDisputeOutcome}
	fact := payment.Fact{
		Kind:     rapid.SampledFrom(kinds).Draw(t, "kind"),
		At:       rapid.Int64Range(0, 3).Draw(t, "at"),
		Began:    rapid.Int64Range(0, 2).Draw(t, "began"),
		Amount:   rapid.SampledFrom([]int64{total, 2500, 1000, 0}).Draw(t, "amount"),
		Currency: rapid.SampledFrom([]string{"USD", "USD", "USD", "USD", "EUR"}).Draw(t, "currency"),
	}
	if life := stages[fact.Kind]; life != nil {
		fact.Stage = rapid.SampledFrom(life).Draw(t, "stage")
	}
	switch fact.Kind {
	case payment.KindCapture, payment.KindRefund, payment.KindFullRefund, payment.KindDispute:
		fact.ID = rapid.SampledFrom([]string{"1", "2"}).Draw(t, "id")
	case payment.KindDisputeOutcome: // on a dispute, or on a payment
		fact.ID = rapid.SampledFrom([]string{"1", "a"}).Draw(t, "id")
	}
	if fact.Kind == payment.KindAttempt && fact.Stage == payment.StageSucceeded {
		fact.Captured = fact.Amount / rapid.Int64Range(1, 2).Draw(t, "part")
	}
	if rapid.Bool().Draw(t, "numbered") {
		fact = numbered(fact, rapid.Int64Range(0, 3).Draw(t, "version"))
	}
	return fact
})

// anyReport speaks of one of three payments, by its id or by its alias, with or without the order.
var anyReport = rapid.Custom(func(t *rapid.T) payment.Report {
	paymentID := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "payment")
	report := unnamed(paymentID, rapid.SliceOfN(anyFact, 1, 2).Draw(t, "facts")...)
	switch rapid.IntRange(0, 3).Draw(t, "link") {
	case 2:
		report.Facts = append(report.Facts, payment.Fact{Kind: payment.KindAlias, ID: paymentID + "-charge"})
	case 3:
		report.Payment += "-charge"
	}
	if rapid.IntRange(0, 2).Draw(t, "names the order") < 2 {
		report.Facts = append(report.Facts, claim(orderID))
	}
	return report
})

func merged(parts ...[]payment.Fact) payment.Facts {
	var facts payment.Facts
	for _, part := range parts {
		facts.Merge(part)
	}
	return facts
}

func TestMergingIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(anyFact, 0, 8)
		a, b, c := words.Draw(t, "a"), words.Draw(t, "b"), words.Draw(t, "c")
		if !slices.Equal(merged(a, b), merged(b, a)) {
			t.Error("not commutative")
		}
		if !slices.Equal(merged(merged(a, b), c), merged(a, merged(b, c))) {
			t.Error("not associative")
		}
		once := merged(a)
		if kept, news := once.Merge(a); kept || news || !slices.Equal(once, merged(a)) {
			t.Error("not idempotent")
		}
	})
}

func TestArrivalOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(anyReport, 1, 10).Draw(t, "events")
		repeats := rapid.SliceOfN(rapid.SampledFrom(events), 0, 5).Draw(t, "repeats")
		arrivals := rapid.Permutation(slices.Concat(events, repeats)).Draw(t, "arrivals")
		registeredAfter := rapid.IntRange(0, len(arrivals)).Draw(t, "registered after")

		atOnce := registeredShop()
		for _, event := range events {
			atOnce.Merge(source, event)
		}
		atOnce.derive()

		shuffled := newShop(Policy{})
		shuffled.receive(arrivals[:registeredAfter]...)
		if err := shuffled.register(total); err != nil {
			t.Fatal(err)
		}
		for _, event := range arrivals[registeredAfter:] {
			shuffled.Merge(source, event)
			if rapid.Bool().Draw(t, "ends a batch") {
				shuffled.derive()
				checkHistory(t, shuffled)
			}
		}
		shuffled.derive()
		checkHistory(t, shuffled)

		if got, want := outcomeOf(shuffled.order()), outcomeOf(atOnce.order()); got != want {
			t.Errorf("shuffled, the order ends at %+v; at once, at %+v", got, want)
		}
	})
}

// checkHistory holds a history to the transition table, which is written out again here on purpose.
func checkHistory(t *rapid.T, s *shop) {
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
	at, sequence, paidEvents := Pending, int64(0), 0
	for _, change := range s.history {
		if change.From != at || change.To != at && !slices.Contains(allowed[at], change.To) {
			t.Fatalf("history moves from %s to %s while the order is %s", change.From, change.To, at)
		}
		if change.Sequence <= sequence {
			t.Fatalf("sequence falls from %d to %d", sequence, change.Sequence)
		}
		if change.Type == TypePaid {
			paidEvents++
		}
		at, sequence = change.To, change.Sequence
	}
	if at != s.order().Status || paidEvents > 1 || (paidEvents == 0) != at.Unpaid() {
		t.Fatalf("a %s order has the history %q", s.order().Status, s.types())
	}
}

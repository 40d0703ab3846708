package payment_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tillwire/tillwire/internal/core/money"
	. "github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/core/payment/paymenttest"
)

func TestMovementsAddUpToTheTotals(t *testing.T) {
	anyFacts := rapid.SliceOfN(paymenttest.Fact([]string{"1", "2"}, []string{"A", "B"}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		p, sums := &Payment{}, map[Account]int64{}
		for _, facts := range rapid.SliceOfN(anyFacts, 1, 8).Draw(t, "transactions") {
			before := p
			if rapid.IntRange(0, 5).Draw(t, "reprocessed") == 5 {
				p = &Payment{}
			}
			p = p.With(facts)
			for _, m := range p.MovementsSince(before) {
				if sums[m.Account] += m.Amount; m.Amount == 0 {
					t.Fatalf("a movement of nothing: %+v", m)
				}
			}
			if again := p.With(facts).MovementsSince(p); again != nil {
				t.Fatalf("a repeat moves %+v", again)
			}

			totals := p.Totals("")
			want := map[Account]int64{
				{p.OrderID, totals.Currency, MovementCapture}:    totals.Captured,
				{p.OrderID, totals.Currency, MovementRefund}:     -totals.Refunded,
				{p.OrderID, totals.Currency, MovementChargeback}: -totals.Lost,
			}
			for _, accounts := range []map[Account]int64{want, sums} {
				maps.DeleteFunc(accounts, func(_ Account, sum int64) bool { return sum == 0 })
			}
			if !maps.Equal(sums, want) {
				t.Fatalf("the movements add up to %v, and the totals are %v", sums, want)
			}
		}
	})
}

func TestAMovementHasTheTimeOfWhatMovedIt(t *testing.T) {
	usd := func(units int64) money.Amount { return money.Amount{Units: units, Currency: "USD"} }
	paid := []Fact{Attempt(StageSucceeded, usd(5000), 5000, 10), OrderRef("A")}
	refund := func(id string, stage Stage, units, at int64) Fact { return Refund(id, stage, usd(units), 20, at) }
	for name, story := range map[string]struct {
		before, then []Fact
		want         string
	}{
		"all at once": {nil, append([]Fact{Refund("1", StageSucceeded, usd(700), 20, 25), Refund("2", StagePending, usd(300), 30, 30), Dispute("d", StageLost, usd(4000), 40)}, paid...),
			"A capture 5000 at 10, A refund -700 at 20, A refund -300 at 30, A chargeback -4000 at 40"},
		"a second event of one capture": {paid, []Fact{Attempt(StageSucceeded, usd(5000), 5000, 11)}, ""},
		"a second capture":              {[]Fact{Attempt(StageSucceeded, usd(5000), 2000, 10)}, []Fact{Attempt(StageSucceeded, usd(5000), 5000, 15)}, "capture 3000 at 15"},
		"a capture that only a later event shows": {nil, []Fact{Attempt(StageSucceeded, usd(5000), 5000, 90), SucceededBetween(10, 90), RefundTotal(usd(700), 90)},
			"capture 5000 near 10, refund -700 at 90"},
		"a refund that a running total had told of": {append([]Fact{RefundTotal(usd(700), 21)}, paid...),
			[]Fact{refund("1", StageSucceeded, 700, 20), Refund("2", StageSucceeded, usd(700), 30, 30)}, "A refund -700 at 30"},
		"a refund that fails":                      {append([]Fact{refund("1", StageSucceeded, 700, 20)}, paid...), []Fact{refund("1", StageFailed, 700, 50)}, "A refund 700 at 50"},
		"a dispute that opens":                     {paid, []Fact{Dispute("d", StageOpen, usd(5000), 40)}, ""},
		"a dispute that is won":                    {append([]Fact{Dispute("d", StageLost, usd(5000), 40)}, paid...), []Fact{Dispute("d", StageWon, usd(5000), 60)}, "A chargeback 5000 at 60"},
		"a move":                                   {paid, []Fact{{Kind: KindAssignment, ID: "B", At: 99}}, "A capture -5000 at 10, B capture 5000 at 10"},
		"an import":                                {nil, []Fact{Imported(StageSucceeded, usd(5000), usd(700), 10, 99)}, "capture 5000 at 10, refund -700 near 10"},
		"an automatic capture that fails":          {[]Fact{Attempt(StageAuthorized, usd(5000), 0, 10), AutoCapture(usd(5000), 0)}, []Fact{Capture("c", StageFailed, usd(5000), 0)}, "capture -5000"},
		"a refunded payment of an earlier version": {nil, []Fact{Attempt(StageSucceeded, usd(5000), 5000, 90), RefundTotal(usd(700), 90)}, "capture 5000, refund -700 at 90"},
		"no time":                                  {nil, []Fact{Attempt(StageSucceeded, usd(5000), 5000, 0)}, "capture 5000"},
	} {
		before := new(Payment).With(story.before)
		var got []string
		for _, m := range before.With(story.then).MovementsSince(before) {
			text := strings.TrimSpace(fmt.Sprint(m.OrderID, " ", m.Kind, " ", m.Amount))
			if m.At != 0 {
				text += fmt.Sprint(" at ", m.At)
			} else if m.Near != 0 {
				text += fmt.Sprint(" near ", m.Near)
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != story.want {
			t.Errorf("%s: got %q, want %q", name, got, story.want)
		}
	}
}

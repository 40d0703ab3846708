package payment_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tillwire/tillwire/internal/core/money"
	. "github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/core/payment/paymenttest"
	. "github.com/tillwire/tillwire/test/harness/assert"
)

func TestMain(m *testing.M) { paymenttest.Main(m) }

var anyFact = paymenttest.Fact([]string{"1", "2"}, []string{"A", "B"})

func usd(units int64) money.Amount { return money.Amount{Units: units, Currency: "USD"} }

func merged(parts ...[]Fact) Facts {
	var facts Facts
	for _, part := range parts {
		facts.Merge(part)
	}
	return facts
}

func TestMergingIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	drawn := map[Kind]bool{}
	rapid.Check(t, func(t *rapid.T) {
		facts := rapid.SliceOfN(anyFact, 0, 12)
		a, b, c := facts.Draw(t, "a"), facts.Draw(t, "b"), facts.Draw(t, "c")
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
		for _, fact := range a {
			drawn[fact.Kind] = true
		}
	})
	Equal(t, "kinds that were drawn", len(drawn), len(Kinds()))
}

func TestEveryKindButALinkOrATimeHasASentence(t *testing.T) {
	for _, kind := range Kinds() {
		stages := kind.Spec().Stages
		if stages == nil {
			stages = []Stage{""}
		}
		for _, stage := range stages {
			text := Fact{Kind: kind, Stage: stage, Amount: 100, Currency: "USD"}.Describe(money.Format)
			isLink := kind == KindOrderRef || kind == KindAssignment || kind == KindAlias || kind == KindOverruled || kind == KindUnusedKey || kind == KindReference
			if (text == "") != (isLink || kind == KindSuccessTime) || strings.HasSuffix(text, " ") {
				t.Errorf("%s at stage %q is described as %q", kind, stage, text)
			}
		}
	}
}

func TestValidate(t *testing.T) {
	of := func(facts ...Fact) Report { return Report{Payment: "a", Facts: facts} }
	for want, report := range map[string]Report{
		"payment id is missing":                  {},
		"payment id is longer than 255 bytes":    {Payment: strings.Repeat("x", 256)},
		"payment id is not UTF-8":                {Payment: "\xff"},
		"order id is longer than 200 bytes":      of(OrderRef(strings.Repeat("x", 201))),
		"order id holds a control character":     of(OrderRef("a\x00")),
		`order id is ".", ".." or "/"`:           of(OrderRef("..")),
		"refund id is missing":                   of(Refund("", StageFailed, usd(1), 0, 0)),
		"refund has no valid stage":              of(Refund("1", StageWon, usd(1), 0, 0)),
		"attempt amount is outside 0 to 2^53-1":  of(Attempt(StageSucceeded, usd(1), MaxAmount+1, 0)),
		"attempt has an amount but no currency":  of(Attempt(StageFailed, money.Amount{Units: 1}, 0, 0)),
		"approval amount is outside 0 to 2^53-1": of(Approval(usd(-1), 0)),
	} {
		if err := report.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	Must(t, Report{Payment: strings.Repeat("я", 127), Facts: []Fact{Attempt(StageSucceeded, usd(MaxAmount), MaxAmount, 0)}}.Validate())
}

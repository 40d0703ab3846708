package payment

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Imported is a payment as another system knew it at the time asOf, with its running totals. Its stage is succeeded or
// pending, and paidAt only dates its movements. Number it with a revision, so that a later import can correct it.
func Imported(stage Stage, captured, refunded money.Amount, paidAt, asOf int64) Fact {
	return Fact{Kind: KindImported, Stage: stage, Captured: captured.Units, Began: paidAt, At: asOf}.of(refunded)
}

// Imported returns the payment's [Imported] fact, or the zero Fact.
func (p *Payment) Imported() Fact { return p.Facts.current(KindImported, "") }

// HasSingleItems reports whether the provider has reported a single capture or refund, which an import's time decides on.
func (p *Payment) HasSingleItems() bool { return len(idsOf(p.Facts, KindCapture, KindRefund)) > 0 }

// madeAt is when a capture or a refund was made, or 0.
func (f Fact) madeAt() int64 { return cmp.Or(f.Began, f.At) }

// countImported returns the imported fact if it is in the payment's currency, and otherwise the zero Fact.
func (t *Totals) countImported(facts Facts) Fact {
	imported := facts.current(KindImported, "")
	if imported.Kind != "" && imported.Currency != t.Currency {
		t.MixedCurrency = true
		return Fact{}
	}
	return imported
}

// A runningSum adds single captures or refunds to an imported total. One that the provider dates later than the total
// is added. Any other is taken to be inside it, so that no money counts twice.
type runningSum struct{ imported, asOf, earlier, later int64 }

func (s *runningSum) add(single Fact, amount int64) {
	if single.madeAt() > s.asOf {
		s.later = money.Add(s.later, amount)
	} else {
		s.earlier = money.Add(s.earlier, amount)
	}
}

// fail takes a refund out of the imported total, if it was made before that and failed afterwards.
func (s *runningSum) fail(refund Fact, amount int64) {
	if refund.Began != 0 && refund.Began <= s.asOf && s.asOf < refund.At {
		s.imported = max(s.imported-amount, 0)
	}
}

func (s *runningSum) total() int64 { return money.Add(max(s.imported, s.earlier), s.later) }

func describeImported(f Fact, format money.Formatter) string {
	const day = "2 Jan 2006"
	text := fmt.Sprintf("It was imported, with %s captured and %s refunded as of %s",
		format(f.Captured, f.Currency), format(f.Amount, f.Currency), time.UnixMicro(f.At).UTC().Format(day+", 15:04"))
	if f.Began != 0 {
		text += ". It was paid on " + time.UnixMicro(f.Began).UTC().Format(day)
	}
	return text
}

package payment

import (
	"cmp"
	"slices"

	"github.com/tillwire/tillwire/internal/core/money"
)

// Refund is one refund. It was made at createdAt, and had the stage at the time at.
func Refund(id string, stage Stage, amount money.Amount, createdAt, at int64) Fact {
	return Fact{Kind: KindRefund, ID: id, Stage: stage, Began: createdAt, At: at}.of(amount)
}

// PendingRefund is a refund that does not count until it has succeeded.
func PendingRefund(id string) Fact { return Fact{Kind: KindRefund, ID: id, Stage: StagePending} }

// RefundTotal is the provider's running total of refunds at a time.
func RefundTotal(amount money.Amount, at int64) Fact {
	return Fact{Kind: KindRefundTotal, At: at}.of(amount)
}

// FullRefund is a refund of whatever was captured, from a sender that gives no amount. A failed [Refund] with
// the same id undoes it.
func FullRefund(id string) Fact { return Fact{Kind: KindFullRefund, ID: id} }

// Release is the uncaptured part of a hold, where the provider books its release as a refund.
func Release(amount money.Amount, at int64) Fact { return Fact{Kind: KindRelease, At: at}.of(amount) }

// PresumedRelease is a [Release] that the adapter infers. It is undated, so any reported one replaces it.
func PresumedRelease(amount money.Amount) Fact { return Release(amount, 0) }

// refunds leaves out those that are a [Chargeback], which an API may list among them.
func (f *Facts) refunds() []Fact {
	return slices.DeleteFunc(f.currentOfKind(KindRefund), func(refund Fact) bool { return f.current(KindChargeback, refund.ID).Kind != "" })
}

// refunded counts each refund once, whether it was reported singly, in a running total, by an import, or by several.
func (t *Totals) refunded(facts Facts, imported Fact) int64 {
	released := t.count(facts.current(KindRelease, ""))
	if released > t.Approved-t.Captured {
		released = 0 // a later fact shows that this money was captured after all
	}

	total := facts.current(KindRefundTotal, "")
	running := t.count(total)
	if running >= released { // a smaller total cannot include the release
		running -= released
	}
	singles := runningSum{imported: imported.Amount, asOf: imported.At}
	for _, refund := range t.Refunds {
		amount := t.count(refund)
		switch {
		case refund.Stage == StageFailed:
			singles.fail(refund, amount)
			if refund.Began <= total.At && total.At <= refund.At {
				running = max(running-amount, 0)
			}
		case amount == released:
			released = 0 // this one is the release; a second of the same amount is real
		default:
			singles.add(refund, amount)
		}
	}

	if slices.ContainsFunc(facts.currentOfKind(KindFullRefund), func(full Fact) bool {
		return facts.current(KindRefund, full.ID).Stage != StageFailed
	}) {
		return max(singles.total(), running, t.Captured)
	}
	return max(singles.total(), running)
}

// firstRefundAt returns the earliest time by which some of the money is known to have been refunded, or 0.
func (t *Totals) firstRefundAt(facts Facts) (first int64) {
	for _, refund := range append(slices.Clip(t.Refunds), facts.current(KindRefundTotal, "")) {
		if at := refund.madeAt(); refund.Stage != StageFailed && refund.Amount > 0 && at != 0 {
			first = min(at, cmp.Or(first, at))
		}
	}
	return first
}

package order

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// A fingerprint turns the facts behind a change or a review into an id. It leaves out what differs between
// two events that report the same thing. What goes into it is a stored format: consumers remember change
// ids, and decisions name review ids.
type fingerprint struct{ bytes []byte }

func (f *fingerprint) String() string {
	sum := sha256.Sum256(f.bytes)
	return hex.EncodeToString(sum[:10])
}

func (f *fingerprint) texts(texts ...string) {
	for _, text := range texts {
		f.numbers(int64(len(text)))
		f.bytes = append(f.bytes, text...)
	}
}

func (f *fingerprint) numbers(numbers ...int64) {
	for _, number := range numbers {
		f.bytes = binary.AppendVarint(f.bytes, number)
	}
}

func (f *fingerprint) total(o *Order) {
	f.texts(o.Currency)
	if o.Amount != nil {
		f.numbers(*o.Amount)
	}
}

// evidence takes in the payments that bear on a status. Once an order is paid, a declined card does not.
func (f *fingerprint) evidence(status Status, sum *tally) {
	for i := range sum.counted {
		p := &sum.counted[i]
		if p.MovedMoney() || status.Unpaid() && p.Stage != payment.StagePending {
			f.payment(p)
		}
		if status.Unpaid() && p.Stage != payment.StagePending {
			f.numbers(p.Attempt.Version) // only numbered attempts can go back and forth
		}
	}
}

func (f *fingerprint) money(payments []payment.Totals) {
	for i := range payments {
		if payments[i].MovedMoney() {
			f.payment(&payments[i])
		}
	}
}

func (f *fingerprint) payment(t *payment.Totals) {
	f.texts(t.Key.Source, t.Key.ID, string(t.Stage), t.Currency)
	f.numbers(t.Approved, t.Captured, t.Refunded, t.Lost)
	for _, refund := range t.Refunds {
		if refund.Stage == payment.StageFailed { // live ones are in the amount, however they were reported
			f.texts(refund.ID)
		}
	}
	for _, dispute := range t.Disputes {
		if dispute.Stage != payment.StageInquiry {
			f.texts(dispute.ID, string(dispute.Stage))
			f.numbers(dispute.Version)
		}
		if dispute.Stage == payment.StageLost { // a dispute can be lost, won and lost again
			f.numbers(dispute.At)
		}
	}
}

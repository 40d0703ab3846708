package order

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// A fingerprint turns the facts behind a change or a review into an id. It leaves out what differs between
// two events that tell the same thing. What goes into it is a stored format: consumers remember change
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
		payment := &sum.counted[i]
		if payment.movedMoney() || status.Unpaid() && payment.Stage != StagePending {
			f.payment(payment)
		}
		if status.Unpaid() && payment.Stage != StagePending {
			f.numbers(payment.attempt.Version) // only numbered attempts can go back and forth
		}
	}
}

func (f *fingerprint) money(payments []Standing) {
	for i := range payments {
		if payments[i].movedMoney() {
			f.payment(&payments[i])
		}
	}
}

func (f *fingerprint) payment(s *Standing) {
	f.texts(s.Key.Source, s.Key.ID, string(s.Stage), s.Currency)
	f.numbers(s.Approved, s.Captured, s.Refunded, s.Lost)
	for _, refund := range s.Refunds {
		if refund.Stage == StageFailed { // live ones are in the amount, however they were told
			f.texts(refund.ID)
		}
	}
	for _, dispute := range s.Disputes {
		if dispute.Stage != StageInquiry {
			f.texts(dispute.ID, string(dispute.Stage))
			f.numbers(dispute.Version)
		}
		if dispute.Stage == StageLost { // a dispute can be lost, won and lost again
			f.numbers(dispute.At)
		}
	}
}

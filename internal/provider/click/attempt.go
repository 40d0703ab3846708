package click

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// The states of an attempt. Only a prepared one can change to any other, and a completed one to failedUnsigned.
const (
	prepared       = "prepared"
	completed      = "completed"
	cancelled      = "cancelled"
	failedUnsigned = "doubted" // completed, and then called a failure by the field that is not signed
)

// A memo is the stored form of an attempt. Times are Unix microseconds.
type memo struct {
	State         string `json:"state"`
	Amount        int64  `json:"amount"`
	PaydocID      int64  `json:"click_paydoc_id"`
	ReservedUntil int64  `json:"reserved_until"`
	EndedAt       int64  `json:"ended_at,omitempty"`
}

func readMemo(t event.ProviderTxn) (m memo, err error) {
	if !t.Known() {
		return m, nil
	}
	if err := json.Unmarshal(t.Memo, &m); err != nil {
		return m, fmt.Errorf("read the memo: %w", err)
	}
	return m, nil
}

func (m memo) paid() bool { return m.State == completed || m.State == failedUnsigned }

var eventTypes = []string{"attempt." + prepared, "attempt." + completed, "attempt." + cancelled, "attempt." + failedUnsigned}

func factsOf(t event.ProviderTxn) (string, []payment.Fact, error) {
	m, err := readMemo(t)
	amount := uzs(m.Amount)
	succeeded := payment.Attempt(payment.StageSucceeded, amount, m.Amount, m.EndedAt)
	var facts []payment.Fact
	switch m.State {
	case prepared:
		facts = append(facts, payment.Reservation(m.ReservedUntil), payment.Attempt(payment.StagePending, amount, 0, t.Began.UnixMicro()))
	case cancelled:
		facts = append(facts, payment.Attempt(payment.StageFailed, amount, 0, m.EndedAt))
	case completed:
		facts = append(facts, succeeded)
	case failedUnsigned:
		facts = append(facts, payment.UnsignedFailure(), succeeded)
	default:
		err = cmp.Or(err, fmt.Errorf("the memo has the unknown state %q", m.State))
	}
	return "attempt." + m.State, facts, err
}

package click

import (
	"encoding/json"
	"fmt"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// The states of an attempt. Only a prepared one can change to any other, and a completed one to doubted.
const (
	prepared  = "prepared"
	completed = "completed"
	cancelled = "cancelled"
	doubted   = "doubted" // completed, and then called a failure by the field that is not signed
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

func (m memo) paid() bool { return m.State == completed || m.State == doubted }

var eventTypes = []string{"attempt." + prepared, "attempt." + completed, "attempt." + cancelled, "attempt." + doubted}

func factsOf(t event.ProviderTxn) (string, []payment.Fact, error) {
	m, err := readMemo(t)
	attempt := payment.Fact{Kind: payment.KindAttempt, At: m.EndedAt, Amount: m.Amount, Currency: currency}
	var facts []payment.Fact
	switch m.State {
	case prepared:
		attempt.Stage, attempt.At = payment.StagePending, t.Began.UnixMicro()
		facts = append(facts, payment.Fact{Kind: payment.KindReservation, At: m.ReservedUntil})
	case cancelled:
		attempt.Stage = payment.StageFailed
	case doubted:
		facts = append(facts, payment.Fact{Kind: payment.KindUnsignedFailure, Stage: payment.StageOpen})
		fallthrough
	case completed:
		attempt.Stage, attempt.Captured = payment.StageSucceeded, m.Amount
	}
	return "attempt." + m.State, append(facts, attempt), err
}

package payme

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/provider"
)

// A transaction that is not performed this long after Payme's own time for it is cancelled.
const (
	lifetime      = 12 * time.Hour
	reasonTimeout = 4
)

const (
	stateCreated   = 1
	statePerformed = 2
	stateCancelled = -1 // before it was performed
	stateRefunded  = -2 // cancelled after it was
)

// A memo is the stored form of what Payme was told. Times are Unix milliseconds, fixed once and 0 until then.
type memo struct {
	State       int64           `json:"state"`
	Amount      int64           `json:"amount"`
	Account     json.RawMessage `json:"account"`
	CreateTime  int64           `json:"create_time"`
	PerformTime int64           `json:"perform_time"`
	CancelTime  int64           `json:"cancel_time"`
	Reason      *int64          `json:"reason"`
	// FiscalData holds the two fiscal receipts, by their types PERFORM and CANCEL.
	FiscalData map[string]json.RawMessage `json:"fiscal_data,omitempty"`
}

type transaction struct {
	event.ProviderTxn
	memo
	changed bool
}

func open(stored event.ProviderTxn) (*transaction, error) {
	t := &transaction{ProviderTxn: stored}
	if !stored.Known() {
		return t, nil
	}
	if err := json.Unmarshal(stored.Memo, &t.memo); err != nil {
		return nil, fmt.Errorf("read the memo: %w", err)
	}
	return t, nil
}

// change returns the transaction to store, or nil if it is as it was.
func (t *transaction) change() (*event.ProviderTxn, error) {
	if !t.changed {
		return nil, nil
	}
	stored := t.ProviderTxn
	if stored.Expiry = (time.Time{}); t.State == stateCreated {
		stored.Expiry = t.deadline()
	}
	var err error
	stored.Memo, err = json.Marshal(t.memo)
	return &stored, err
}

func (t *transaction) deadline() time.Time { return t.Began.Add(lifetime) }

func (t *transaction) cancel(reason int64, now time.Time) {
	t.CancelTime, t.Reason, t.changed = now.UnixMilli(), &reason, true
	t.State = -t.State
}

func (t *transaction) expire(now time.Time) {
	if t.State == stateCreated && !now.Before(t.deadline()) {
		t.cancel(reasonTimeout, now)
	}
}

func (*adapter) Expire(s provider.Situation) (*event.ProviderTxn, error) {
	t, err := open(s.Txn)
	if err != nil {
		return nil, err
	}
	t.expire(s.Now)
	return t.change()
}

// brief starts the result of a method that changes the state.
func (t *transaction) brief() provider.JSON {
	return provider.JSON{}.Text("transaction", strconv.Itoa(int(t.Number))).Number("state", t.State)
}

// whole is the result of CheckTransaction.
func (t *transaction) whole() provider.JSON {
	result := t.brief().Number("create_time", t.CreateTime).Number("perform_time", t.PerformTime).Number("cancel_time", t.CancelTime)
	if result["reason"] = json.RawMessage("null"); t.Reason != nil {
		result.Number("reason", *t.Reason)
	}
	return result
}

var eventTypes = map[int64]string{
	stateCreated:   "transaction.created",
	statePerformed: "transaction.performed",
	stateCancelled: "transaction.cancelled",
	stateRefunded:  "transaction.refunded",
}

// The type of the events that follow a transaction's fiscal receipt, until its state changes again.
const fiscalized = "transaction.fiscalized"

func (*adapter) Types() []string {
	return []string{eventTypes[stateCreated], eventTypes[statePerformed], eventTypes[stateCancelled], eventTypes[stateRefunded], fiscalized}
}

func (*adapter) Tell(stored event.ProviderTxn) (string, []payment.Fact, error) {
	t, err := open(stored)
	if err != nil {
		return "", nil, err
	}
	const microseconds = 1000
	attempt := payment.Fact{Kind: payment.KindAttempt, Amount: t.Amount, Currency: currency}
	var facts []payment.Fact
	switch t.State {
	case stateCreated:
		attempt.Stage, attempt.At = payment.StagePending, t.CreateTime*microseconds
		facts = append(facts, payment.Fact{Kind: payment.KindReservation, At: t.deadline().UnixMicro()})
	case stateCancelled:
		attempt.Stage, attempt.At = payment.StageCancelled, t.CancelTime*microseconds
	case stateRefunded:
		facts = append(facts, payment.Fact{
			Kind: payment.KindRefund, ID: "cancellation", Stage: payment.StageSucceeded, At: t.CancelTime * microseconds, Amount: t.Amount, Currency: currency,
		})
		fallthrough
	case statePerformed:
		attempt.Stage, attempt.At, attempt.Captured = payment.StageSucceeded, t.PerformTime*microseconds, t.Amount
	}

	eventType := eventTypes[t.State]
	if t.State == statePerformed && t.FiscalData[receiptOfPerform] != nil || t.State < 0 && t.FiscalData[receiptOfCancel] != nil {
		eventType = fiscalized
	}
	return eventType, append(facts, attempt), nil
}

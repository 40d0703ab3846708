package payme

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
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

// A memo is the stored form of a transaction. Times are Unix milliseconds, fixed once and 0 until then.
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
	stored.Expiry = time.Time{}
	if t.State == stateCreated {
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

func expire(s provider.CallState) (*event.ProviderTxn, provider.Reply, error) {
	return method(func(t *transaction, s provider.CallState) (provider.Reply, error) {
		t.expire(s.Now)
		return provider.Reply{}, nil
	}).handle(s)
}

// A result is that of a method which changes the state. It has the time of that change only.
type result struct {
	CancelTime  int64 `json:"cancel_time,omitempty"`
	CreateTime  int64 `json:"create_time,omitempty"`
	PerformTime int64 `json:"perform_time,omitempty"`
	State       int64 `json:"state"`
	Number      int32 `json:"transaction,string"`
}

// A status is the result of CheckTransaction. With its optional fields, it is a row of GetStatement.
type status struct {
	Account     json.RawMessage `json:"account,omitempty"`
	Amount      int64           `json:"amount,omitempty"`
	CancelTime  int64           `json:"cancel_time"`
	CreateTime  int64           `json:"create_time"`
	ID          string          `json:"id,omitempty"`
	PerformTime int64           `json:"perform_time"`
	Reason      *int64          `json:"reason"`
	State       int64           `json:"state"`
	Time        int64           `json:"time,omitempty"`
	Number      int32           `json:"transaction,string"`
}

func (t *transaction) status() status {
	return status{CancelTime: t.CancelTime, CreateTime: t.CreateTime, PerformTime: t.PerformTime, Reason: t.Reason, State: t.State, Number: t.Number}
}

var eventTypes = map[int64]string{
	stateCreated:   "transaction.created",
	statePerformed: "transaction.performed",
	stateCancelled: "transaction.cancelled",
	stateRefunded:  "transaction.refunded",
}

// The type of the events that follow a transaction's fiscal receipt, until its state changes again.
const fiscalized = "transaction.fiscalized"

var allEventTypes = append(slices.Sorted(maps.Values(eventTypes)), fiscalized)

func factsOf(stored event.ProviderTxn) (string, []payment.Fact, error) {
	t, err := open(stored)
	if err != nil {
		return "", nil, err
	}
	const microseconds = 1000
	amount := uzs(t.Amount)
	performed := payment.Attempt(payment.StageSucceeded, amount, t.Amount, t.PerformTime*microseconds)
	var facts []payment.Fact
	switch t.State {
	case stateCreated:
		facts = append(facts, payment.Reservation(t.deadline().UnixMicro()), payment.Attempt(payment.StagePending, amount, 0, t.CreateTime*microseconds))
	case stateCancelled:
		facts = append(facts, payment.Attempt(payment.StageCancelled, amount, 0, t.CancelTime*microseconds))
	case statePerformed:
		facts = append(facts, performed)
	case stateRefunded:
		facts = append(facts, payment.Refund("cancellation", payment.StageSucceeded, amount, 0, t.CancelTime*microseconds), performed)
	default:
		return "", nil, fmt.Errorf("the memo has the unknown state %d", t.State)
	}

	eventType := eventTypes[t.State]
	if t.State == statePerformed && t.FiscalData[receiptOfPerform] != nil || t.State < 0 && t.FiscalData[receiptOfCancel] != nil {
		eventType = fiscalized
	}
	return eventType, facts, nil
}

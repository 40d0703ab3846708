package event

import (
	"time"

	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// Outcome is what became of an event.
type Outcome string

// The outcomes.
const (
	Applied   Outcome = "applied"
	Held      Outcome = "held"  // kept until its payment has a registered order
	Stale     Outcome = "stale" // it added nothing
	Duplicate Outcome = "duplicate"
)

// An Entry is an event with its outcome.
type Entry struct {
	*Event
	Outcome Outcome
	Total   *money.Amount // all that a stored event keeps of its terms; nil if it has none
}

// An OverLimit is an event that would take its payment past a limit.
type OverLimit struct {
	*Event
	Why string
}

// An Interim is a payment as it stood partway through a transaction, after an event that was received at a time.
type Interim struct {
	Payment    *payment.Payment
	ReceivedAt time.Time
}

// Work is all that one transaction changes.
type Work struct {
	At          time.Time
	Withdrawn   []*Event // stored events that a replay takes back
	Redisplaced []*Event // stored events whose displaced facts change with that
	Entries     []Entry
	OverLimit   []OverLimit               // they have no entry, and get no dedup record
	Payments    []*payment.Payment        // sorted by key
	Interims    map[payment.Key][]Interim // oldest first
	Derivations []order.Derivation        // sorted by order
	Outbox      []Message                 // in the order to publish
}

// Scope returns all that the work's events can change.
func (w *Work) Scope() (scope order.Scope) {
	for _, entry := range w.Entries {
		if entry.Outcome != Duplicate {
			entry.AddTo(&scope)
		}
	}
	for _, e := range w.Withdrawn {
		e.AddTo(&scope)
	}
	return scope
}

// A Message waits in the outbox.
type Message struct {
	Local      bool // a local event's copy for the raw topic; otherwise an order-status event
	Key        string
	Body       []byte
	Checkpoint []byte    // of a status event
	Trace      string    // of a status event whose cause was sampled
	At         time.Time // set by the store
}

// Package check judges a fault run from what the senders wrote down and what was read back afterwards.
// It imports nothing of Tillwire's and derives no status: each story brings its own end.
package check

import (
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// A History is all that was done to the system.
type History struct {
	Stories       []Story
	Attempts      []Attempt
	Registrations []Registration
	Restores      []Restore
	// Acceptances holds, by order, when an operator first tried to accept one of its reviews.
	Acceptances map[string]time.Time
	// Unreadable holds the fingerprints of the webhooks that were sent to be quarantined.
	Unreadable []string
}

// A Story is one order, and where its events must leave it.
type Story struct {
	Order string
	Name  string
	Total int64
	End   End
}

// An End is how an order must stand once all of its events have arrived, in whatever order.
type End struct {
	Status             string // empty for an order that is never registered
	Captured, Refunded int64
	Paid               bool     // at some time, so that order.paid is due
	Reviews            []string // the reasons of the open ones, sorted
	// OrHeldAt is a status that some orders of arrival reach and may not leave. A review must then propose Status.
	OrHeldAt string
	// NeedsAcceptance says that only an operator's decision makes the order paid, with whatever it has captured.
	NeedsAcceptance bool
}

// An Event is known by its source and by what it said: the [Fingerprint] of a webhook, or the type of the
// change that a call asked for.
type Event struct{ Source, ID string }

// Fingerprint names a webhook by its body, so that no adapter has a say in which two are the same.
func Fingerprint(body []byte) string {
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:8])
}

func (e Event) String() string { return e.Source + " " + e.ID }

// An Outcome is what a sender can know of an attempt.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"      // acknowledged
	Failed  Outcome = "failed"  // certainly not stored
	Unknown Outcome = "unknown" // a timeout, a dropped connection, a 5xx
)

// An Attempt is one try at delivering an event.
type Attempt struct {
	Event      Event
	Order      string
	Outcome    Outcome
	Start, End time.Time
	// Number is what a synchronous provider was told its transaction is called, and Refusal why it was told no.
	Number  string `json:",omitempty"`
	Refusal string `json:",omitempty"`
}

// A Registration is a call in which the shop registered an order, and was told that it had.
type Registration struct {
	Order      string
	Start, End time.Time
}

// A Restore undid the commits from some time after BackupAt until RestoredAt.
type Restore struct{ BackupAt, RestoredAt time.Time }

// State is what was read back once everything had drained.
type State struct {
	Orders    map[string]Order      // the registered ones
	Events    map[string][]Event    // by order, registered or not
	Reviews   map[string][]Review   // the open ones, by order
	Published map[string][]Change   // what a consumer of the status topic received, by order
	Delivered map[string][]Delivery // what the receiver took, by order, as it arrived
	// Copied holds the time of each order's earliest registration on the raw topic.
	Copied map[string]time.Time
	// Unattached holds the payments that belong to no order, in words. No story leaves any.
	Unattached  []string
	Quarantined []Rejection
	Payments    map[Account]Money
	Movements   []Movement
}

// A Rejection is a quarantined record. It has a fingerprint if it is a webhook.
type Rejection struct{ Fingerprint, Detail string }

// An Order is as the database has it.
type Order struct {
	Snapshot
	Total   int64
	History []Change // with Type, Status and At alone
}

// A Snapshot is an order's status and money.
type Snapshot struct {
	Status             string
	Captured, Refunded int64
}

// A Review is an open one.
type Review struct{ Reason, Proposed string }

// A Change is an event of the status topic, or a row of an order's history.
type Change struct {
	Snapshot
	ID, Type string
	Sequence int64
	At       time.Time
	// Of an event: the order's status at the end of its transaction, whether it says to ship, and when the consumer received it.
	FinalStatus string
	Ship        bool
	Received    time.Time
	// Destroyed says that its topic was deleted when delivery may not have read it yet.
	Destroyed bool
}

// A Delivery is a request that the receiver verified and took.
type Delivery struct {
	WebhookID, ID string
	Sequence      int64
	Ship          bool
}

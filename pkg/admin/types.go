package admin

import (
	"encoding/json"
	"time"

	"github.com/tillwire/tillwire/pkg/orderstatus"
)

// Amounts are ISO 4217 minor units throughout. The doc tags also make the OpenAPI file.

// A Registration says what an order costs.
type Registration struct {
	Amount   int64           `json:"amount" minimum:"0" maximum:"9007199254740991" doc:"The total, in minor units"`
	Currency string          `json:"currency" doc:"An ISO 4217 code, in any letter case"`
	Endpoint string          `json:"endpoint,omitempty" doc:"The endpoint whose provider to ask about the order"`
	Detail   json.RawMessage `json:"detail,omitempty" doc:"The fiscal receipt for Payme: an object of up to 32 KiB, handed on as it is"`
}

// An OrderRegistration is one of many registrations.
type OrderRegistration struct {
	ID string `json:"id"`
	Registration
}

// Registrations are orders to register together.
type Registrations struct {
	Orders []OrderRegistration `json:"orders" maxItems:"1000"`
}

// RegistrationResults holds a result for each order, in the order of the request.
type RegistrationResults struct {
	Results []RegistrationResult `json:"results" doc:"One for each order, in the order of the request"`
}

// A RegistrationResult is what came of one of many registrations.
type RegistrationResult struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome" enum:"created,unchanged,updated,refused"`
	Reason  string `json:"reason,omitempty" enum:"invalid,repeated,already_paid,reserved" doc:"Why it was refused"`
	Detail  string `json:"detail,omitempty" doc:"The reason in plain words"`
}

// Refundability says whether a provider that asks first may refund an order.
type Refundability struct {
	Refundable bool `json:"refundable"`
}

// An OrderSummary is an order as lists show it.
type OrderSummary struct {
	ID        string             `json:"id"`
	Status    orderstatus.Status `json:"status" enum:"pending,authorized,failed,cancelled,paid,partially_refunded,refunded,disputed,charged_back"`
	Amount    *int64             `json:"amount" doc:"The total; null for an order that was made from its first payment"`
	Currency  string             `json:"currency"`
	Captured  int64              `json:"captured"`
	Refunded  int64              `json:"refunded"`
	Version   int64              `json:"version"`
	CreatedAt time.Time          `json:"created_at"`
}

// An Order is an order with all that explains its status.
type Order struct {
	OrderSummary
	Endpoint   string          `json:"endpoint,omitempty"`
	Refundable bool            `json:"refundable" doc:"False once the shop has said so; Payme's refunds are refused then"`
	Detail     json.RawMessage `json:"detail,omitempty" doc:"As it was registered"`
	Payments   []Payment       `json:"payments"`
	History    []Change        `json:"history" doc:"Oldest first"`
	Reviews    []Review        `json:"reviews" doc:"The open ones"`
	Decisions  []Decision      `json:"decisions" doc:"What operators have decided, oldest first"`
}

// A Payment is one attempt to pay an order.
type Payment struct {
	Source      string          `json:"source"`
	ID          string          `json:"id"`
	Status      string          `json:"status" enum:"pending,failed,authorized,cancelled,succeeded"`
	Currency    string          `json:"currency" doc:"Empty while no event has named one"`
	Approved    int64           `json:"approved" doc:"What was approved, or asked for if nothing was"`
	Captured    int64           `json:"captured"`
	Refunded    int64           `json:"refunded"`
	Refunds     []Item          `json:"refunds" doc:"Those that were told singly; a running total names none"`
	Disputes    []Item          `json:"disputes"`
	Transaction json.RawMessage `json:"transaction,omitempty" doc:"What Payme or Click was told of it"`
}

// A FoundPayment is a payment seen apart from its order.
type FoundPayment struct {
	Payment
	OrderID   string    `json:"order_id,omitempty" doc:"The order that it counts for, registered or not"`
	CreatedAt time.Time `json:"created_at"`
}

// An Item is one refund or dispute.
type Item struct {
	ID       string `json:"id"`
	Status   string `json:"status"`
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
}

// A Change is one row of an order's history. Each was published as an order-status event.
type Change struct {
	Version int64              `json:"version"`
	Type    string             `json:"type"`
	From    orderstatus.Status `json:"from"`
	To      orderstatus.Status `json:"to"`
	At      time.Time          `json:"at"`
}

// An Event is something that Tillwire learned about an order.
type Event struct {
	Source     string    `json:"source"`
	EventID    string    `json:"event_id"`
	Type       string    `json:"type"`
	Endpoint   string    `json:"endpoint,omitempty"`
	PaymentID  string    `json:"payment_id,omitempty"`
	ReceivedAt time.Time `json:"received_at"`
	Outcome    string    `json:"outcome" enum:"applied,stale,held" doc:"stale: it added nothing. held: its order is not registered yet"`
	OrderID    string    `json:"order_id,omitempty"`
	Decision   *Decision `json:"decision,omitempty" doc:"Of an operator's event"`
	Partition  *int32    `json:"partition,omitempty" doc:"Where its record lies in the raw topic"`
	Offset     *int64    `json:"offset,omitempty"`
}

// A Review is something about an order that needs a person.
type Review struct {
	ID             string             `json:"id"`
	OrderID        string             `json:"order_id"`
	Reason         string             `json:"reason" enum:"forbidden_transition,underpaid,overpaid,currency_mismatch,unknown_order,conflict,stuck"`
	ProposedStatus orderstatus.Status `json:"proposed_status,omitempty" doc:"For a forbidden_transition"`
	Detail         string             `json:"detail" doc:"The cause in plain words, with amounts in minor units"`
	IfAccepted     string             `json:"if_accepted,omitempty" doc:"What accepting it would do; absent if it can only be dismissed"`
	OpenedAt       time.Time          `json:"opened_at"`
}

// A ReviewCase is a review with what it takes to decide it, and what became of it.
type ReviewCase struct {
	Review
	Payments []Payment  `json:"payments" doc:"Its order's, as they stand now"`
	ClosedAt *time.Time `json:"closed_at,omitempty"`
	Decision *Decision  `json:"decision,omitempty" doc:"Absent if it is open, or closed because its cause is gone"`
}

// A Remark is what an operator says about a decision.
type Remark struct {
	By   string `json:"by,omitempty" maxLength:"100" doc:"Who decides, if the token is the admin token. A named token always decides under its own name"`
	Note string `json:"note,omitempty" maxLength:"2000"`
}

// A Resolution accepts or dismisses a review.
type Resolution struct {
	Action string `json:"action" enum:"accept,dismiss"`
	Remark
}

// An Attachment names the registered order that money is to count for.
type Attachment struct {
	OrderID string `json:"order_id"`
	Remark
}

// A Decision is what an operator did about an order.
type Decision struct {
	Action    string    `json:"action" enum:"accept,dismiss,attach"`
	ReviewID  string    `json:"review_id,omitempty"`
	Reason    string    `json:"reason,omitempty" doc:"The review's"`
	PaymentID string    `json:"payment_id,omitempty" doc:"The one that was attached"`
	By        string    `json:"by"`
	Note      string    `json:"note,omitempty"`
	At        time.Time `json:"at"`
}

// A Rejection is a quarantined record, or the requests that one ingest process refused for one reason
// within a minute. It never holds a payload.
type Rejection struct {
	Kind      string    `json:"kind" enum:"refused,quarantined"`
	Endpoint  string    `json:"endpoint" doc:"Empty if it named none, or none that can be trusted"`
	Reason    string    `json:"reason"`
	Detail    string    `json:"detail,omitempty"`
	Count     int64     `json:"count"`
	FirstAt   time.Time `json:"first_at"`
	At        time.Time `json:"at" doc:"The time of the latest"`
	Address   string    `json:"address,omitempty" doc:"Where the latest refused request came from"`
	Partition *int32    `json:"partition,omitempty" doc:"Where a quarantined record lies"`
	Offset    *int64    `json:"offset,omitempty"`
}

// Status says how much work is waiting.
type Status struct {
	Backlog     int64  `json:"backlog" doc:"Records not yet applied, by the broker's end offsets at the time of the call. Above 0 until a catch-up has ended"`
	CatchingUp  bool   `json:"catching_up" doc:"The database has lost commits and is reading them back from the topic"`
	Outbox      int64  `json:"outbox" doc:"Rows not yet published"`
	OpenReviews int64  `json:"open_reviews"`
	Stopped     []Stop `json:"stopped" doc:"Partitions that wait for an operator"`
}

// A Stop is a partition that cannot go on by itself.
type Stop struct {
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Reason    string `json:"reason"`
	Detail    string `json:"detail"`
}

// A Resumption is what was given up to let a stopped partition go on.
type Resumption struct {
	Stop
	Lost  bool      `json:"lost" doc:"Records are gone. Otherwise they are only quarantined, and can be replayed"`
	Since time.Time `json:"since,omitzero" doc:"When the first of them can have arrived; absent if that is unknown"`
}

// A List is one page of a list, newest first.
type List[T any] struct {
	Data []T     `json:"data"`
	Next *string `json:"next" doc:"The cursor of the next page; null on the last"`
}

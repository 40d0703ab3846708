package provider

import (
	"context"
	"encoding/json"
	"net/netip"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// Sync describes a synchronous provider: one that calls Tillwire before it moves money, and waits for a reply
// from committed state. Every reply is JSON with status 200.
type Sync struct {
	// Handle replies to a verified call. An error means that no reply can be given now.
	Handle func(ctx context.Context, txns TxnStore, body []byte) (Reply, error)
	// Reject returns the protocol's reply to a call that ingest rejects. The body may be anything.
	Reject func(why Rejection, body []byte) []byte
	// Facts turns a provider transaction into an event. It gives all the facts each time, so that the latest
	// copy on the topic is enough to rebuild the payment.
	Facts func(event.ProviderTxn) (eventType string, facts []payment.Fact, err error)

	// The rest is optional.

	// AllowedFrom lists the networks that calls may come from, or none for any.
	AllowedFrom []netip.Prefix
	// Expire ends a provider transaction whose Expiry has passed. Its reply is not used.
	Expire CallHandler
	// Simulate makes the calls that the provider would make for a step, and returns them.
	Simulate func(step Step, secret string, call func(Message) ([]byte, error)) ([]Exchange, error)
}

// A Reply is a response's body, and its code in the protocol: 0 for success.
type Reply struct {
	Body []byte
	Code int
}

// A Rejection is as much as a caller is told of why its call was rejected.
type Rejection int

// The rejections.
const (
	NotPost Rejection = iota + 1
	Malformed
	Unauthenticated
	Unavailable // the same call may succeed later
)

// A TxnStore holds one endpoint's provider transactions.
type TxnStore interface {
	// Update locks a payment and its order, runs the handler, commits its change and returns its reply. It first
	// waits until the topic holds the provider transaction too, changed or not, since a provider never repeats a
	// call that succeeded. The order's id is needed only if the handler may create the provider transaction.
	Update(ctx context.Context, paymentID, orderID string, handle CallHandler) (Reply, error)
	// CheckOrder reads an order, for a payment that has not begun. It fails if none could be stored now.
	CheckOrder(ctx context.Context, orderID string) (Order, error)
	// Find returns the payment that has an id, or else the one that has a number and an order, or nothing.
	Find(ctx context.Context, paymentID string, number int32, orderID string) (string, error)
	// Each visits the provider transactions that began from one time to another, oldest first.
	Each(ctx context.Context, from, to time.Time, visit func(paymentID string, t event.ProviderTxn) error) error
}

// A CallHandler returns the changed provider transaction, or nil to leave it, and the reply. It may run several
// times, and only the last time counts.
type CallHandler func(CallState) (*event.ProviderTxn, Reply, error)

// A CallState is the locked state that a call is handled on.
type CallState struct {
	Now time.Time
	// Txn is the stored one. If there is none, it is blank but for its order and an unused number.
	Txn   event.ProviderTxn
	Order Order
}

// An Order is what a synchronous provider needs to know of one.
type Order struct {
	Registered bool
	Total      money.Amount    // zero unless it is registered
	Detail     json.RawMessage // for a fiscal receipt, as the shop gave it

	Paid            bool // also if it was refunded or disputed since
	Authorized      bool
	CancelledByShop bool
	NonRefundable   bool
	// Reserved says that a payment is in progress, and ReservedElsewhere that it is another source's.
	Reserved, ReservedElsewhere bool
}

// An Exchange is one simulated call, with a summary of its reply.
type Exchange struct {
	Call, Answer string
	Refused      bool
}

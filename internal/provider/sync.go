package provider

import (
	"context"
	"net/netip"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Dialogue is the adapter of a provider that asks before it moves money, and so needs answers from
// committed state. All its answers are JSON with status 200.
type Dialogue interface {
	Adapter
	// Admits reports whether calls may come from an address.
	Admits(from netip.Addr) bool
	// Answer answers a verified call. An error means that nothing can be said now.
	Answer(ctx context.Context, desk Desk, body []byte) (Reply, error)
	// Refuse returns the protocol's answer to a call that was not taken. The body may be anything.
	Refuse(why Refusal, body []byte) []byte
	// Tell says what a transaction amounts to. It gives all the facts each time, so that the latest copy
	// on the topic is enough to rebuild the payment.
	Tell(t event.ProviderTxn) (eventType string, facts []payment.Fact, err error)
	// Expire decides on a transaction whose expiry has passed.
	Expire(s Situation) (*event.ProviderTxn, error)
	// Play makes the calls that the provider would make for a step, and returns them.
	Play(step Step, secret string, call func(Message) ([]byte, error)) ([]Exchange, error)
}

// A Reply is an answer, and its code in the protocol: 0 for success.
type Reply struct {
	Body []byte
	Code int
}

// A Refusal is why a call is not taken, as far as its sender is told.
type Refusal int

// The refusals.
const (
	NotPost Refusal = iota + 1
	Malformed
	Unauthentic
	Unavailable // the same call may succeed later
)

// A Desk is where a [Dialogue] gets its answers. It sees one endpoint's transactions.
type Desk interface {
	// Decide locks a payment and its order, asks for a decision and commits it. It returns once the topic
	// holds the payment's transaction too, changed or not, since a provider never repeats a call that
	// succeeded. The order is that of a transaction which may be opened, and is otherwise empty.
	Decide(ctx context.Context, payment, order string, decide Decision) error
	// Consider returns how an order stands for a payment that has not begun. It fails if one could not begin.
	Consider(ctx context.Context, order string) (Situation, error)
	// Find returns the payment that has an id, or else the one that has a number and an order, or nothing.
	Find(ctx context.Context, payment string, number int32, order string) (string, error)
	// Statement calls each for the transactions that began from one time to another, oldest first.
	Statement(ctx context.Context, from, to time.Time, each func(payment string, t event.ProviderTxn) error) error
}

// A Decision returns the transaction as it is to be, or nil to leave it. It may be called more than once.
type Decision func(Situation) (*event.ProviderTxn, error)

// A Situation is the locked state that a call is decided on.
type Situation struct {
	Now time.Time
	// Txn is the stored one. If there is none, it is blank but for its order and an unused number.
	Txn   event.ProviderTxn
	Order *order.Order
	// Reserved says that a payment is under way for the order, and ReservedElsewhere that it is another source's.
	Reserved, ReservedElsewhere bool
}

// Costs reports whether the order is registered for exactly this amount.
func (s Situation) Costs(amount int64, currency string) bool {
	return s.Order.Registered() && *s.Order.Amount == amount && s.Order.Currency == currency
}

// An Exchange is one call that was played, with its answer in a few words.
type Exchange struct {
	Call, Answer string
	Refused      bool
}

package order

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/tillwire/tillwire/internal/core/payment"
)

// Terms is what the shop has said about an order. Each change states all of it again under a higher
// Revision, so copies can be read back in any order: the highest wins.
type Terms struct {
	Revision int64
	Since    time.Time // when the order came to exist
	Amount   *int64    // nil for an order that was made from its first payment
	Currency string
	Endpoint string // whose API to query about the order
	// Detail is the shop's fiscal receipt, a JSON object for the providers that ask for one.
	Detail json.RawMessage
	// NonRefundable says that the order is delivered, so a synchronous provider is refused a refund.
	NonRefundable bool
	// Cancellation is the revision at which the shop cancelled the order, or 0.
	Cancellation int64
	// PartialPayments says that the order is paid in parts, such as a deposit and the rest.
	PartialPayments bool
	Amendments      []Amendment // oldest first
	// Shipped says that another system has shipped the order.
	Shipped bool
}

// Why a shop's request is refused.
var (
	ErrNoSuchOrder = errors.New("the order is not registered")
	ErrAlreadyPaid = errors.New("the order is already paid")
	ErrReserved    = errors.New("a payment that is under way has reserved the order")
)

// A Registration is the shop's statement of what an order costs.
type Registration struct {
	Amount          int64
	Currency        string
	Endpoint        string          // empty leaves it as it is
	Detail          json.RawMessage // likewise
	PartialPayments *bool           // likewise
	Shipped         bool            // likewise: it cannot be taken back
}

// Register returns the terms that a registration leads to, or nil if it changes nothing.
func (o *Order) Register(r Registration, reserved bool, now time.Time) (*Terms, error) {
	terms := o.nextTerms(now)
	if len(terms.Amendments) > 0 && r.Amount == terms.Amendments[0].From && r.Currency == o.Currency {
		r.Amount = *terms.Amount // a repeat of the first registration does not undo an amendment
	}
	if r.PartialPayments != nil {
		terms.PartialPayments = *r.PartialPayments
	}
	terms.Shipped = terms.Shipped || r.Shipped
	terms.Amount, terms.Currency, terms.Endpoint = &r.Amount, r.Currency, cmp.Or(r.Endpoint, terms.Endpoint)
	if len(r.Detail) > 0 {
		terms.Detail = r.Detail
	}
	switch sameTotal := o.Registered() && *o.Amount == r.Amount && o.Currency == r.Currency; {
	case sameTotal && terms.Endpoint == o.Terms.Endpoint && terms.PartialPayments == o.Terms.PartialPayments &&
		terms.Shipped == o.Terms.Shipped && bytes.Equal(terms.Detail, o.Terms.Detail):
		return nil, nil
	case sameTotal, !o.Registered():
		return terms, nil
	case !o.Status.Unpaid():
		return nil, ErrAlreadyPaid
	case reserved:
		return nil, ErrReserved
	default:
		terms.Amendments = nil // they were of another total
		return terms, nil
	}
}

// SetNonRefundable returns the terms under which the order is or is not refundable, or nil if that is so already.
func (o *Order) SetNonRefundable(nonRefundable bool, now time.Time) (*Terms, error) {
	switch {
	case !o.Exists():
		return nil, ErrNoSuchOrder
	case o.Terms.NonRefundable == nonRefundable:
		return nil, nil
	}
	terms := o.nextTerms(now)
	terms.NonRefundable = nonRefundable
	return terms, nil
}

// Cancel returns the terms under which the shop has cancelled the order, or nil if it already has.
func (o *Order) Cancel(now time.Time) (*Terms, error) {
	switch {
	case !o.Exists():
		return nil, ErrNoSuchOrder
	case !o.Status.Unpaid():
		return nil, ErrAlreadyPaid
	case o.CancelledByShop():
		return nil, nil
	}
	terms := o.nextTerms(now)
	terms.Cancellation = terms.Revision
	return terms, nil
}

func (o *Order) nextTerms(now time.Time) *Terms {
	terms := o.Terms
	terms.Revision, terms.Since, terms.Currency = payment.NextRevision(terms.Revision, now), o.CreatedAt, o.Currency
	if !o.Exists() {
		terms.Since = now
	}
	return &terms
}

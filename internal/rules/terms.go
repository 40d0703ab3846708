package rules

import (
	"errors"
	"time"
)

// Terms is what the shop has said about an order. Each change states all of it again under a higher
// Revision, so copies can be read back in any order: the highest stands.
type Terms struct {
	Revision int64     `json:"revision"`
	Since    time.Time `json:"since"`            // when the order came to exist
	Amount   *int64    `json:"amount,omitempty"` // nil for an order that was made from its first payment
	Currency string    `json:"currency"`
	Endpoint string    `json:"endpoint,omitempty"` // whom to ask about the order
	// Cancellation is the revision at which the shop gave the order up, or 0.
	Cancellation int64 `json:"cancellation,omitempty"`
}

// Why a shop's request is refused.
var (
	ErrNoSuchOrder = errors.New("the order is not registered")
	ErrAlreadyPaid = errors.New("the order is already paid")
)

// A Registration is the shop's statement of what an order costs.
type Registration struct {
	Amount   int64
	Currency string
	Endpoint string // empty leaves it as it is
}

// Register returns the terms that a registration leads to, or nil if it changes nothing.
func (o *Order) Register(r Registration, now time.Time) (*Terms, error) {
	sameTotal := o.Registered() && *o.Amount == r.Amount && o.Currency == r.Currency
	if sameTotal && (r.Endpoint == "" || r.Endpoint == o.Terms.Endpoint) {
		return nil, nil
	}
	if o.Registered() && !sameTotal && !o.Status.Unpaid() {
		return nil, ErrAlreadyPaid
	}
	terms := o.nextTerms(now)
	terms.Amount, terms.Currency = &r.Amount, r.Currency
	if r.Endpoint != "" {
		terms.Endpoint = r.Endpoint
	}
	return terms, nil
}

// Cancel returns the terms under which the shop has given the order up, or nil if it already has.
func (o *Order) Cancel(now time.Time) (*Terms, error) {
	switch {
	case !o.Exists():
		return nil, ErrNoSuchOrder
	case !o.Status.Unpaid():
		return nil, ErrAlreadyPaid
	case o.GivenUp():
		return nil, nil
	}
	terms := o.nextTerms(now)
	terms.Cancellation = terms.Revision
	return terms, nil
}

func (o *Order) nextTerms(now time.Time) *Terms {
	terms := o.Terms
	terms.Revision, terms.Since, terms.Currency = Next(terms.Revision, now), o.CreatedAt, o.Currency
	if !o.Exists() {
		terms.Since = now
	}
	return &terms
}

// Next returns the number that follows last in a series that must keep rising even when a restored
// database has forgotten its latest members.
func Next(last int64, now time.Time) int64 { return max(last+1, now.UnixMicro()) }

package provider

import (
	"context"
	"iter"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// An Askable is the adapter of a provider that has an API.
type Askable interface {
	Adapter
	// Access returns the endpoint's settings for the API, or nil if it has none.
	Access() *Access
	// Connect returns the API without calling it. The client comes from [NewHTTPClient].
	Connect(key string, client *http.Client) (API, error)
}

// Access is how an endpoint reaches its provider's API, and how far it relies on it.
type Access struct {
	config.API
	// Confirm says that money which a webhook tells of counts only once the API agrees.
	Confirm bool
}

// An API reads from a provider, and changes nothing there. It is safe for concurrent use. Its errors are
// logged and shown, so they quote neither the key nor an answer.
type API interface {
	// Ping makes the cheapest call that shows whether the key is good.
	Ping(ctx context.Context) error
	// Ask returns at most one finding for each payment, and none for a payment that the provider does not
	// know. The findings that come with an error are good, but may not be all.
	Ask(ctx context.Context, question Question) ([]Finding, error)
}

// A Question asks what became of an order's payments.
type Question struct {
	Order    string             // empty for a payment that has none
	Payments []*payment.Payment // all of the order's that are known of this provider
	// Only is the id of the one among them that matters. If it is empty they all do, and so do any that
	// the provider has for the order besides.
	Only string
}

// A Finding is a payment as its provider sees it now.
type Finding struct {
	payment.Report
	Verdict Verdict
}

// A Verdict says what a finding leaves open.
type Verdict int

// The verdicts.
const (
	Settled  Verdict = iota // no money is on its way: the payment has ended, or nobody is paying
	UnderWay                // money is held or in transit
	Unclear                 // money may have moved, and the answer does not say which or how much
)

// An ObjectReader is the API of a provider whose events may name an object and say nothing of it.
type ObjectReader interface {
	// Object finds the payment that an object belongs to, if there is one.
	Object(ctx context.Context, object event.Lookup) ([]Finding, error)
}

// An EventLister is the API of a provider that keeps the events which it sends as webhooks.
type EventLister interface {
	// Events yields pages of the events that were made from one time to another, both included. An error
	// is the last thing that it yields.
	Events(ctx context.Context, from, until time.Time) iter.Seq2[[]Message, error]
	// EventsKept returns how far back the list goes.
	EventsKept() time.Duration
}

// A CartTeller is the adapter of a provider that tells of a payment before anybody tries to make it.
type CartTeller interface {
	// OnlyACart reports whether an event of a type leaves it to the buyer whether any money will move.
	OnlyACart(eventType string) bool
}

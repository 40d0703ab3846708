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

// An API describes how an endpoint reaches its provider's API.
type API struct {
	config.API
	// Confirm says that money which a webhook reports counts only once the API agrees.
	Confirm bool
	// Connect reads the credentials that the adapter needs from env, and makes no call. The HTTP client comes
	// from [NewHTTPClient].
	Connect func(env config.Env, httpClient *http.Client) (*Client, error)
}

// A Client reads from a provider's API, and changes nothing there. Its errors are logged and shown, so they
// quote neither a credential nor a response.
type Client struct {
	// Ping makes the cheapest call that shows whether the credentials are good.
	Ping func(context.Context) error
	// Query returns at most one finding for each payment, and none for a payment that the provider does not
	// know. The findings that come with an error are good, but may not be all.
	Query func(context.Context, Query) ([]Finding, error)

	// The rest is optional.

	// Probe tries the other calls that a key or an account may be refused, after a Ping has passed.
	Probe func(context.Context) []Gap
	// Fetch finds the payment that an object belongs to, for events that only name the object.
	Fetch func(context.Context, event.Lookup) ([]Finding, error)
	// ListEvents yields pages of the events that were made from one time to another, both included. An error is
	// the last thing that it yields. The list goes back as far as EventsKept.
	ListEvents func(ctx context.Context, from, until time.Time) iter.Seq2[[]Message, error]
	EventsKept time.Duration
}

// A Gap is a call that the API refuses although the credentials are good.
type Gap struct {
	Err      error
	Fix      string // a sentence for the operator
	Optional bool   // only some shops need the call
}

// A Query selects the payments of an order.
type Query struct {
	Order    string             // empty for a payment that has none
	Payments []*payment.Payment // all that the order is known to have with this provider
	// Only is the id of the one payment that is wanted. If it is empty they all are, and so are any others that
	// the provider has for the order.
	Only string
}

// A Finding is a payment as its provider sees it now.
type Finding struct {
	payment.Report
	Verdict Verdict
}

// A Verdict says whether a finding's money may still move.
type Verdict int

// The verdicts.
const (
	Final      Verdict = iota // the payment has ended, or nobody is paying
	InProgress                // money is held or in transit
	Unclear                   // money may have moved, and the response does not say which or how much
)

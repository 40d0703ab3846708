package provider

import (
	"context"
	"errors"
	"fmt"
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
	// Fetch finds the payment that an object belongs to, for events that only name the object. After [ErrNotFound] it is
	// called again for a while.
	Fetch func(context.Context, event.Lookup) ([]Finding, error)
	// ListEvents yields pages of the events that were made from one time to another, both included. An error is
	// the last thing that it yields.
	ListEvents func(ctx context.Context, from, until time.Time) iter.Seq2[[]Message, error]
	// ListChanges is ListEvents for a provider that lists only payments, refunds and disputes. Where an entry is news, its
	// payment is queried.
	ListChanges func(ctx context.Context, from, until time.Time) iter.Seq2[[]Change, error]
	// EventsKept is how far back either list goes.
	EventsKept time.Duration
}

// ErrNotFound says that the API does not know an object. A new one can take a moment to appear.
var ErrNotFound = errors.New("the API does not know the object")

// ErrUnreadable says that the API has answered with an object that the adapter cannot read. Asking again will not help.
var ErrUnreadable = errors.New("the API's answer is unreadable")

// Unreadable wraps a complaint about an answer, or returns nil if there is none.
func Unreadable(complaint error) error {
	if complaint == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnreadable, complaint)
}

// A Change is what one entry of a list says about a payment. It has only facts that a query gives too.
type Change struct {
	payment.Report
	// Undated says that the change may be older than was asked for. It then counts only for a payment that Tillwire knows.
	Undated bool
}

// A Gap is a fault in an endpoint's set-up, such as a call that the API refuses although the credentials are good.
type Gap struct {
	Err      error
	Fix      string // a sentence for the operator
	Optional bool   // it does no harm to some shops
}

// A Query selects the payments of an order.
type Query struct {
	Order    string             // empty for a payment that has none
	Payments []*payment.Payment // all that the order is known to have with this provider
	// Only is the id of the one payment that is wanted. If it is empty they all are, and so are any others that
	// the provider has for the order.
	Only string
}

// IDs returns the ids of the known payments that are wanted.
func (q Query) IDs() (ids []string) {
	if q.Only != "" {
		return []string{q.Only}
	}
	for _, p := range q.Payments {
		ids = append(ids, p.Key.ID)
	}
	return ids
}

// A Finding is a payment as its provider sees it now.
type Finding struct {
	payment.Report
	Verdict Verdict
}

// FindingOf gives a report the verdict that its attempt implies.
func FindingOf(report payment.Report) Finding {
	switch new(payment.Payment).With(report.Facts).ReportedStage() {
	case payment.StagePending, payment.StageAuthorized:
		return Finding{report, InProgress}
	default:
		return Finding{report, Final}
	}
}

// A Verdict says whether a finding's money may still move.
type Verdict int

// The verdicts.
const (
	Final      Verdict = iota // the payment has ended, or nobody is paying
	InProgress                // money is held or in transit
	Unclear                   // money may have moved, and the response does not say which or how much
)

// Package provider says what an adapter for a payment provider must do, and holds what adapters share.
package provider

import (
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A Factory makes the adapter for one endpoint from its settings. Live is the installation's mode.
type Factory func(endpoint config.Endpoint, live bool) (Adapter, error)

// An Adapter is a provider, set up for one endpoint.
type Adapter interface {
	// Settings returns the keys that all endpoints have. An empty Source stands for the endpoint's name.
	Settings() config.Common
	// Verifier returns the check that a request must pass before anything acts on its body.
	Verifier(secrets []signature.Secret) (Verifier, error)
	// Types returns the types that the provider's events can have.
	Types() []string
}

// A Webhook is the adapter of a provider that sends events and needs only an acknowledgement.
type Webhook interface {
	Adapter
	// Headers returns the request headers to keep with the body. Credentials are never among them.
	Headers() []string
	// Key returns the id of the order that a body names, or else of its payment, or else nothing.
	// It reads as little as it can and takes any bytes.
	Key(body []byte) string
	// Read turns a verified message into events. An error means that it can never be applied; the error
	// is stored and logged, so it must not quote the body.
	Read(message Message) ([]Event, error)
	// Simulate makes the message that the provider would send for a step, signed with the secret at now.
	// Where the provider sends none, the error is [ErrNoSuchStep].
	Simulate(step Step, secret string, now time.Time) (Message, error)
}

// A Batcher is a [Webhook] whose requests may hold several events. Each gets a record of its own, so that it
// is keyed by its own order, and one that is unreadable takes no other into quarantine.
type Batcher interface {
	// Split returns a verified body as one body for each event. Each verifies and reads by itself.
	Split(body []byte) [][]byte
}

// An Acknowledger is a [Webhook] whose protocol prescribes the text of the answer.
type Acknowledger interface {
	Acknowledgement() string
}

// A Verifier refuses a request with one of the errors of package signature.
type Verifier interface {
	Verify(header http.Header, body []byte, now time.Time) error
}

// A Message is a request's body and the headers that go with it.
type Message struct {
	Header http.Header
	Body   []byte
	// BasicAuthOK says that the request had the endpoint's [Login], so what its signature leaves out is true too.
	BasicAuthOK bool
}

// An Event is one event of a message. It has a report, or an object to look up, or a reason to be ignored.
type Event struct {
	ID      string
	Type    string
	Report  payment.Report
	Lookup  *event.Lookup
	Ignored Ignored
}

// Ignored is why a well-formed event has no effect. It gets no dedup record, so a replay can apply it later.
type Ignored string

// The reasons to ignore an event.
const (
	UnknownType    Ignored = "unknown_type"
	DisabledType   Ignored = "disabled_type"
	UnknownStatus  Ignored = "unknown_status"
	OtherMode      Ignored = "other_mode"
	OtherAccount   Ignored = "other_account"
	OtherMetadata  Ignored = "other_metadata"
	ThinEvent      Ignored = "thin_event"
	NoPayment      Ignored = "no_payment"
	RefusedRequest Ignored = "refused_request"
)

// Explanations says what each reason to ignore an event means.
var Explanations = map[Ignored]string{
	UnknownType:    "this type says nothing about a payment",
	DisabledType:   "its type is not in the endpoint's event_types",
	UnknownStatus:  "its object has a status that this version does not know",
	OtherMode:      "it is of the other mode, live or test, than the config's",
	OtherAccount:   "its account is not in the endpoint's accounts",
	OtherMetadata:  "it lacks the endpoint's require_metadata",
	ThinEvent:      "a thin event carries no amounts, and the endpoint has no api to read them from",
	NoPayment:      "it concerns no payment",
	RefusedRequest: "the provider refused a capture, refund or cancellation, so nothing changed",
}

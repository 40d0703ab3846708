// Package provider defines [Adapter], the description of what Tillwire can do with a payment provider, and holds
// the code that adapters share. docs/development/adding-a-provider.md has a worked example.
package provider

import (
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/payment"
)

// A Factory makes the adapter for one endpoint from its settings. Live is the installation's mode.
type Factory func(endpoint config.Endpoint, live bool) (Adapter, error)

// An Adapter describes a provider, set up for one endpoint. What the provider lacks is nil. It has either a
// Webhook or a Sync. All its functions are safe for concurrent use.
type Adapter struct {
	Settings config.Common // an empty Source stands for the endpoint's name
	Types    []string      // the types that its events can have

	// Secrets names the variables whose values NewVerifier gets. A provider without shared secrets has none.
	Secrets     []config.Secret
	NewVerifier VerifierFactory
	BasicAuth   *BasicAuth // if requests must carry it as well as a signature
	// Mistakes lists the wrong settings that may be why a request is rejected, for `tillwire verify` to try.
	Mistakes func(Request) []Mistake
	// Check looks for faults in the settings that do not keep a service from starting, for `tillwire check`.
	Check func() []Gap
	// KeyFile is set if [Webhook.Simulate] signs with the key in a file.
	KeyFile *KeyFile

	Webhook *Webhook
	Sync    *Sync
	API     *API // nil also if the endpoint's config has no "api"
	Reports []ReportFormat
}

// A KeyFile is a file with a private key. `tillwire dev` makes the one that its own config names.
type KeyFile struct {
	Path     string
	Generate func() ([]byte, error)
}

// A Webhook describes a provider that sends events and needs only an acknowledgement.
type Webhook struct {
	// Headers names the request headers to store with the body. Credentials are never among them.
	Headers []string
	// Key returns the id of the order that a body names, or else of its payment, or else nothing. It chooses the
	// Kafka partition. It reads as little as it can and takes any bytes.
	Key func(body []byte) string
	// Read turns a verified message into events. An error quarantines the message. It is stored and logged, so it
	// must not quote the body.
	Read func(Message) ([]Event, error)

	// The rest is optional.

	// Split turns a verified batch into one body for each event, which verifies and reads by itself. Each is
	// then keyed by its own order, and an unreadable one takes no other into quarantine.
	Split func(body []byte) [][]byte
	// SecretInPath says that requests are not signed, and come to /webhooks/NAME/SECRET. See [VerifyPathSecret].
	SecretInPath bool
	// TransmissionHeader names the one of Headers that holds the id of an [event.Transmission]. That id chooses the
	// partition, and Key is nil, so that every reader of the topic finds the same body first.
	TransmissionHeader string
	// Ack is the text of the response, if the protocol prescribes one.
	Ack string
	// PrePaymentTypes are the types of event that are sent before the buyer has tried to pay.
	PrePaymentTypes []string
	// Simulate makes the message that the provider would send for a step, signed with the secret at now. If the
	// provider sends none, the error is [ErrNoSuchStep].
	Simulate func(step Step, secret string, now time.Time) (Message, error)
	// Flows are those that Simulate plays. It must be given no other.
	Flows []Flow
}

// StoredHeaders returns those of a request's headers that are stored with its body.
func (w *Webhook) StoredHeaders(all http.Header) http.Header {
	stored := http.Header{}
	for _, name := range w.Headers {
		for _, value := range all.Values(name) {
			stored.Add(name, value)
		}
	}
	return stored
}

// A Message is what is stored of a webhook request.
type Message struct {
	Header http.Header
	Body   []byte
	// ReceivedAt is sealed in the record, so every replay sees the same time. It is zero in a backfill.
	ReceivedAt time.Time
	// BasicAuthOK says that the request had the endpoint's [BasicAuth], so its unsigned fields can be trusted too.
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
	InPerson       Ignored = "in_person"
	RefusedRequest Ignored = "refused_request"
)

// Explanations says what each reason to ignore an event means.
var Explanations = map[Ignored]string{
	UnknownType:    "this type says nothing about a payment",
	DisabledType:   "its type is not in the endpoint's event_types",
	UnknownStatus:  "its object has a status that this version does not know",
	OtherMode:      "it is of the other mode, live or test, than the config's",
	OtherAccount:   "its account or location is not among the endpoint's",
	OtherMetadata:  "it lacks the endpoint's require_metadata",
	ThinEvent:      "a thin event carries no amounts, and the endpoint has no api to read them from",
	NoPayment:      "it concerns no payment",
	InPerson:       "it was taken in the provider's own point-of-sale app, and names no order",
	RefusedRequest: "the provider refused a capture, refund or cancellation, so nothing changed",
}

// Package record is the format of Tillwire's own topics: an untouched body as the Kafka value, what is
// known about it as Kafka headers, and a seal over both.
//
// The headers come in this order: format, key id, kind, endpoint, source, time of receipt, a flag if
// the request had the right Basic auth, a traceparent if it was sampled, the provider's headers, and last the seal. The
// seal is the hex HMAC-SHA256 of each earlier header's name and value and then the body, each preceded by its length as
// four big-endian bytes.
package record

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
)

// Kind says what a record's body is.
type Kind string

// The kinds of record.
const (
	Webhook   Kind = "webhook"   // a provider's request body
	Local     Kind = "local"     // a change that did not come from a webhook
	Rejection Kind = "rejection" // a count of rejected requests
)

// A Record is what the seal covers.
type Record struct {
	Kind       Kind
	Endpoint   string
	Source     string
	ReceivedAt time.Time
	Header     http.Header // the provider's signature headers
	Body       []byte
	// BasicAuthOK means that the request passed Basic auth. Its credentials are not stored, so a reader has only this
	// flag.
	BasicAuthOK bool
	// Trace is the traceparent of a sampled request. It is Tillwire's own, never the sender's.
	Trace string
}

// Why a Kafka record cannot be opened. The first is permanent. The others usually mean that the writer was deployed
// before the reader.
var (
	ErrBadSeal       = errors.New("the seal is missing or wrong")
	ErrUnknownFormat = errors.New("the record's format is unknown")
	ErrUnknownKey    = errors.New("the record's seal key is unknown")
)

// An UnknownError is [ErrUnknownFormat] or [ErrUnknownKey], with the format or the key id that was met.
type UnknownError struct {
	error
	Name string // escaped and truncated, since the seal has not been verified
}

func (e UnknownError) Unwrap() error { return e.error }

func unknown(sentinel error, preface string, name []byte) error {
	quoted := fmt.Sprintf("%.16q", name)
	return UnknownError{fmt.Errorf("%w: %s%s", sentinel, preface, quoted), quoted[1 : len(quoted)-1]}
}

// LocalCopy returns the record for a local event's copy.
func LocalCopy(message event.Message) Record {
	return Record{Kind: Local, Source: event.LocalSource, ReceivedAt: message.At, Body: message.Body}
}

const (
	format          = "1"
	formatHeader    = "tillwire-format"
	keyHeader       = "tillwire-key"
	kindHeader      = "tillwire-kind"
	endpointHeader  = "tillwire-endpoint"
	sourceHeader    = "tillwire-source"
	timeHeader      = "tillwire-received-at"
	basicAuthHeader = "tillwire-vouched"
	traceHeader     = "traceparent"
	sealHeader      = "tillwire-seal"
)

// The places of the fixed headers.
const (
	formatAt = iota
	keyAt
	kindAt
	endpointAt
	sourceAt
	timeAt
	providerHeadersAt
)

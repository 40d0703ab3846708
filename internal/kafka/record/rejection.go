package record

import "time"

// A Reason is why ingest rejected a request. It is stored, and is the label of a metric.
type Reason string

// The reasons.
const (
	UnknownEndpoint         Reason = "unknown_endpoint"
	WrongMethod             Reason = "wrong_method"
	TooLarge                Reason = "too_large"
	IncompleteBody          Reason = "incomplete_body"
	TooSlow                 Reason = "too_slow"
	SignatureMissing        Reason = "signature_missing"
	SignatureMalformed      Reason = "signature_malformed"
	SignatureMismatch       Reason = "signature_mismatch"
	TimestampOutOfTolerance Reason = "timestamp_out_of_tolerance"
	AddressNotAllowed       Reason = "address_not_allowed"
	RateLimited             Reason = "rate_limited"
	Overloaded              Reason = "overloaded"
	VerifierUnavailable     Reason = "verifier_unavailable"
	BrokerUnavailable       Reason = "broker_unavailable"
	DatabaseUnavailable     Reason = "database_unavailable"
)

// Reasons lists every reason.
var Reasons = []Reason{
	UnknownEndpoint, WrongMethod, TooLarge, IncompleteBody, TooSlow,
	SignatureMissing, SignatureMalformed, SignatureMismatch, TimestampOutOfTolerance, AddressNotAllowed,
	RateLimited, Overloaded, VerifierUnavailable, BrokerUnavailable, DatabaseUnavailable,
}

// A RejectionCount is the body of a record on the rejected topic. Later records with the same id replace it.
type RejectionCount struct {
	ID       string    `json:"id"`
	Endpoint string    `json:"endpoint"`
	Reason   string    `json:"reason"`
	Count    int64     `json:"count"`
	FirstAt  time.Time `json:"first_at"`
	LastAt   time.Time `json:"last_at"`
	Address  string    `json:"address"`        // of the latest request
	Path     string    `json:"path,omitempty"` // a mistyped one, without what could be a secret
}

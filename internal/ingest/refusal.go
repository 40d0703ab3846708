package ingest

import (
	"errors"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/pkg/signature"
)

// A refusal is a reason not to take a request. The reason is recorded; the sender sees only the status.
type refusal struct {
	reason     string
	status     int
	retryAfter time.Duration // set where the same request may succeed later
}

var (
	unknownEndpoint    = &refusal{"unknown_endpoint", http.StatusNotFound, 0}
	wrongMethod        = &refusal{"wrong_method", http.StatusMethodNotAllowed, 0}
	tooLarge           = &refusal{"too_large", http.StatusRequestEntityTooLarge, 0}
	incompleteBody     = &refusal{"incomplete_body", http.StatusBadRequest, 0}
	signatureMissing   = &refusal{"signature_missing", http.StatusBadRequest, 0}
	signatureMalformed = &refusal{"signature_malformed", http.StatusBadRequest, 0}
	signatureMismatch  = &refusal{"signature_mismatch", http.StatusBadRequest, 0}
	timestampOff       = &refusal{"timestamp_out_of_tolerance", http.StatusBadRequest, 0}
	rateLimited        = &refusal{"rate_limited", http.StatusTooManyRequests, time.Second}
	overloaded         = &refusal{"overloaded", http.StatusServiceUnavailable, time.Second}
	brokerUnavailable  = &refusal{"broker_unavailable", http.StatusServiceUnavailable, 5 * time.Second}

	// endpointRefusals are those that a request to a known endpoint can get.
	endpointRefusals = []*refusal{
		wrongMethod, tooLarge, incompleteBody, signatureMissing, signatureMalformed, signatureMismatch,
		timestampOff, rateLimited, overloaded, brokerUnavailable,
	}
)

func (r *refusal) sendersFault() bool { return r.retryAfter == 0 }

func refusalOf(verification error) *refusal {
	switch {
	case errors.Is(verification, signature.ErrMissing):
		return signatureMissing
	case errors.Is(verification, signature.ErrMalformed):
		return signatureMalformed
	case errors.Is(verification, signature.ErrTimestamp):
		return timestampOff
	default:
		return signatureMismatch
	}
}

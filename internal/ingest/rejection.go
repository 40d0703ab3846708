package ingest

import (
	"errors"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A refusal is a reason not to take a request. The reason is recorded; the sender sees only the status.
type refusal struct {
	reason     string
	status     int
	told       provider.Refusal // what a provider that asks questions gets instead of the status
	retryAfter time.Duration    // set where the same request may succeed later
}

var (
	unknownEndpoint     = &refusal{"unknown_endpoint", http.StatusNotFound, provider.Malformed, 0}
	wrongMethod         = &refusal{"wrong_method", http.StatusMethodNotAllowed, provider.NotPost, 0}
	tooLarge            = &refusal{"too_large", http.StatusRequestEntityTooLarge, provider.Malformed, 0}
	incompleteBody      = &refusal{"incomplete_body", http.StatusBadRequest, provider.Malformed, 0}
	tooSlow             = &refusal{"too_slow", http.StatusRequestTimeout, provider.Unavailable, 0}
	signatureMissing    = &refusal{"signature_missing", http.StatusBadRequest, provider.Unauthentic, 0}
	signatureMalformed  = &refusal{"signature_malformed", http.StatusBadRequest, provider.Malformed, 0}
	signatureMismatch   = &refusal{"signature_mismatch", http.StatusBadRequest, provider.Unauthentic, 0}
	timestampOff        = &refusal{"timestamp_out_of_tolerance", http.StatusBadRequest, provider.Unauthentic, 0}
	rateLimited         = &refusal{"rate_limited", http.StatusTooManyRequests, provider.Unavailable, time.Second}
	overloaded          = &refusal{"overloaded", http.StatusServiceUnavailable, provider.Unavailable, time.Second}
	brokerUnavailable   = &refusal{"broker_unavailable", http.StatusServiceUnavailable, provider.Unavailable, 5 * time.Second}
	addressNotAllowed   = &refusal{"address_not_allowed", http.StatusForbidden, provider.Unauthentic, 0}
	databaseUnavailable = &refusal{"database_unavailable", http.StatusServiceUnavailable, provider.Unavailable, 5 * time.Second}

	// endpointRefusals are those that a request to a known endpoint can get.
	endpointRefusals = []*refusal{
		wrongMethod, tooLarge, incompleteBody, tooSlow, signatureMissing, signatureMalformed, signatureMismatch,
		timestampOff, rateLimited, overloaded, brokerUnavailable, addressNotAllowed, databaseUnavailable,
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

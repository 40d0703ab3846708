package ingest

import (
	"errors"
	"net/http"
	"time"

	"github.com/tillwire/tillwire/internal/kafka/record"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/pkg/signature"
)

// A response is how ingest responds to a rejected request. The sender never learns the reason itself.
type response struct {
	status     int
	sync       provider.Rejection // what a synchronous provider gets instead of the status
	retryAfter time.Duration      // set where the same request may succeed later
}

var responses = map[record.Reason]response{
	record.UnknownEndpoint:         {http.StatusNotFound, provider.Malformed, 0},
	record.WrongMethod:             {http.StatusMethodNotAllowed, provider.NotPost, 0},
	record.TooLarge:                {http.StatusRequestEntityTooLarge, provider.Malformed, 0},
	record.IncompleteBody:          {http.StatusBadRequest, provider.Malformed, 0},
	record.TooSlow:                 {http.StatusRequestTimeout, provider.Unavailable, 0},
	record.SignatureMissing:        {http.StatusBadRequest, provider.Unauthenticated, 0},
	record.SignatureMalformed:      {http.StatusBadRequest, provider.Malformed, 0},
	record.SignatureMismatch:       {http.StatusBadRequest, provider.Unauthenticated, 0},
	record.TimestampOutOfTolerance: {http.StatusBadRequest, provider.Unauthenticated, 0},
	record.AddressNotAllowed:       {http.StatusForbidden, provider.Unauthenticated, 0},
	record.RateLimited:             {http.StatusTooManyRequests, provider.Unavailable, time.Second},
	record.Overloaded:              {http.StatusServiceUnavailable, provider.Unavailable, time.Second},
	record.VerifierUnavailable:     {http.StatusServiceUnavailable, provider.Unavailable, 5 * time.Second},
	record.BrokerUnavailable:       {http.StatusServiceUnavailable, provider.Unavailable, 5 * time.Second},
	record.DatabaseUnavailable:     {http.StatusServiceUnavailable, provider.Unavailable, 5 * time.Second},
}

func (r response) sendersFault() bool { return r.retryAfter == 0 }

// accepted stands in place of a reason for a request that is not rejected.
const accepted record.Reason = ""

func reasonOfVerify(err error) record.Reason {
	switch {
	case errors.Is(err, provider.ErrUnavailable):
		return record.VerifierUnavailable
	case errors.Is(err, signature.ErrMissing):
		return record.SignatureMissing
	case errors.Is(err, signature.ErrMalformed):
		return record.SignatureMalformed
	case errors.Is(err, signature.ErrTimestamp):
		return record.TimestampOutOfTolerance
	default:
		return record.SignatureMismatch
	}
}

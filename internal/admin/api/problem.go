package api

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/identity"
	"github.com/tillwire/tillwire/internal/processor/feed"
	"github.com/tillwire/tillwire/internal/store"
)

// statuses gives the HTTP status of each error whose text is safe to return to the caller.
var statuses = map[error]int{
	store.ErrNotFound:          http.StatusNotFound,
	order.ErrNoSuchOrder:       http.StatusNotFound,
	order.ErrAlreadyPaid:       http.StatusConflict,
	order.ErrNoTotal:           http.StatusConflict,
	order.ErrTooManyAmendments: http.StatusConflict,
	order.ErrReviewClosed:      http.StatusConflict,
	order.ErrPaymentPlaced:     http.StatusConflict,
	order.ErrNothingToAccept:   http.StatusUnprocessableEntity,
	order.ErrNoSuchPayment:     http.StatusNotFound,
	engine.ErrRecovering:       http.StatusServiceUnavailable,
	ops.ErrNotStopped:          http.StatusConflict,
	order.ErrReserved:          http.StatusConflict,
	identity.ErrMismatch:       http.StatusServiceUnavailable,
	feed.ErrBadCursor:          http.StatusBadRequest,
	feed.ErrGone:               http.StatusGone,
}

func problemOf(err error, log *slog.Logger) error {
	if _, ok := errors.AsType[huma.StatusError](err); ok {
		return err
	}
	if malformed, ok := errors.AsType[ops.OrderIDError](err); ok {
		return invalid("body.order_id", malformed.Error())
	}
	if errors.Is(err, ops.ErrNotAttachable) {
		return invalid("path.id", "is not an unknown_order review")
	}
	for known, status := range statuses {
		if errors.Is(err, known) {
			return huma.NewError(status, err.Error())
		}
	}
	log.Error("cannot answer an admin request", "error", err)
	return huma.Error503ServiceUnavailable("the database or the broker did not respond; the request is safe to repeat")
}

func invalid(location, message string) error {
	return huma.Error422UnprocessableEntity("validation failed", &huma.ErrorDetail{Location: location, Message: message})
}

const notText = "is not UTF-8 text"

// writeProblem answers with an RFC 9457 problem.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // fails only if the client has gone
}

// noRoute turns the plain text of the router's 404 and 405 into problems.
type noRoute struct{ http.ResponseWriter }

func (w noRoute) WriteHeader(status int) { writeProblem(w.ResponseWriter, status, "no such route") }

func (noRoute) Write(text []byte) (int, error) { return len(text), nil }

package console

import (
	"errors"
	"net/http"

	"github.com/tillwire/tillwire/internal/admin/ops"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// A userError is an HTTP status with a message that is written for the user.
type userError struct {
	status int
	Text   string
}

func (e userError) Error() string { return e.Text }

// Title names the status.
func (e userError) Title() string { return http.StatusText(e.status) }

var (
	errNoPage      = userError{http.StatusNotFound, "There is no such page."}
	errBadForm     = userError{http.StatusBadRequest, "The URL or the form is too long, or is not valid text."}
	errCrossOrigin = userError{http.StatusForbidden, "The form came from another site, so nothing was done. Behind a proxy, have it pass the Host header on."}
	errUnavailable = userError{http.StatusServiceUnavailable, "The database did not respond, or the page could not be rendered. The processor's log has the cause. It is safe to try again."}
)

var userErrors = map[error]userError{
	store.ErrNotFound:        {http.StatusNotFound, "Nothing has that id."},
	order.ErrNoSuchOrder:     {http.StatusNotFound, "That order is not registered."},
	order.ErrNoSuchPayment:   {http.StatusNotFound, "There is no such payment."},
	order.ErrReviewClosed:    {http.StatusConflict, "Nothing was done: someone else has decided this review, or its facts have changed."},
	order.ErrPaymentPlaced:   {http.StatusConflict, "Nothing was done: the payment already counts for a registered order."},
	order.ErrNothingToAccept: {http.StatusUnprocessableEntity, "A review of this kind cannot be accepted."},
	ops.ErrNotAttachable:     errBadAction,
	engine.ErrRecovering:     {http.StatusServiceUnavailable, "Nothing was done: the database is catching up with the topic. Try again once it has."},
}

func asUserError(err error) (userError, bool) {
	for known, shown := range userErrors {
		if errors.Is(err, known) {
			return shown, true
		}
	}
	return errors.AsType[userError](err)
}

// showFormError shows a form's page again with the error above it, so that the user's input is kept.
func (r *request) showFormError(err error, show handler) error {
	shown, known := asUserError(err)
	if !known {
		return err
	}
	r.status, r.Notice = shown.status, notice{bad, shown.Text}
	return show(r)
}

var failurePage = newPage[userError]("failure", "")

func (c *Console) showFailure(r *request, err error) {
	shown, known := asUserError(err)
	if !known {
		c.Log.Error("cannot answer a console request", "route", r.Pattern, "error", err)
		shown = errUnavailable
	}
	r.status, r.Notice = shown.status, notice{}
	if failurePage.show(r, shown) != nil {
		http.Error(r.response, shown.Text, shown.status)
	}
}

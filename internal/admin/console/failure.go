package console

import (
	"errors"
	"net/http"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// A refusal is an error in words for the visitor.
type refusal struct {
	status int
	Text   string
}

func (r refusal) Error() string { return r.Text }

// Title names the status.
func (r refusal) Title() string { return http.StatusText(r.status) }

var (
	errNoPage      = refusal{http.StatusNotFound, "There is no such page."}
	errBadForm     = refusal{http.StatusBadRequest, "The address or the form is too long, or holds something that is not text."}
	errCrossOrigin = refusal{http.StatusForbidden, "The form came from another site, so nothing was done. Behind a proxy, have it pass the Host header on."}
	errStaleForm   = refusal{http.StatusForbidden, "The form is not from this sign-in, so nothing was done. Open the page again."}
	errUnavailable = refusal{http.StatusServiceUnavailable, "The database did not answer, or the page could not be made. The processor's log has the cause. It is safe to try again."}
)

var refusals = map[error]refusal{
	store.ErrNotFound:        {http.StatusNotFound, "Nothing has that id."},
	order.ErrNoSuchOrder:     {http.StatusNotFound, "That order is not registered."},
	order.ErrNoSuchPayment:   {http.StatusNotFound, "There is no such payment."},
	order.ErrReviewClosed:    {http.StatusConflict, "Nothing was done: someone else has decided this review, or its facts have changed."},
	order.ErrPaymentPlaced:   {http.StatusConflict, "Nothing was done: the payment already counts for a registered order."},
	order.ErrNothingToAccept: {http.StatusUnprocessableEntity, "A review of this kind cannot be accepted."},
	engine.ErrCatchingUp:     {http.StatusServiceUnavailable, "Nothing was done: the database is catching up with the topic. Try again once it has."},
}

func refusalOf(err error) (refusal, bool) {
	for known, words := range refusals {
		if errors.Is(err, known) {
			return words, true
		}
	}
	return errors.AsType[refusal](err)
}

// refuse shows a form's page again under the reason why the form was refused, so that what was typed is kept.
func (v *visit) refuse(err error, show handler) error {
	words, known := refusalOf(err)
	if !known {
		return err
	}
	v.status, v.Notice = words.status, notice{bad, words.Text}
	return show(v)
}

var failurePage = newPage[refusal]("failure", "")

func (c *Console) showFailure(v *visit, err error) {
	words, known := refusalOf(err)
	if !known {
		c.Log.Error("cannot answer a console request", "route", v.Pattern, "error", err)
		words = errUnavailable
	}
	v.status, v.Notice = words.status, notice{}
	if failurePage.show(v, words) != nil {
		http.Error(v.response, words.Text, words.status)
	}
}

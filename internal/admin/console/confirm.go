package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
)

const maxNoteLength = 2000

var (
	errLongNote  = userError{http.StatusUnprocessableEntity, "Nothing was done: a note may have 2,000 characters at most."}
	errBadAction = userError{http.StatusUnprocessableEntity, "That action does not apply here."}
	errChanged   = userError{http.StatusConflict, "Nothing was done: the order or its payments changed after the preview was made. The page now shows how things stand."}

	refusals = map[error]userError{
		engine.ErrChanged:          errChanged,
		order.ErrReviewClosed:      {http.StatusConflict, "Nothing was done: the review has closed, because the order or its payments changed."},
		order.ErrNoTotal:           {http.StatusConflict, "The order has no total to change. The shop has to register one first."},
		order.ErrReserved:          {http.StatusConflict, "The total cannot change while the buyer is paying. Try again once that payment has ended."},
		order.ErrTooManyAmendments: {http.StatusConflict, fmt.Sprintf("The total has been changed %d times, which is the limit.", order.MaxAmendments)},
	}
)

// explainRefusal puts the rules' refusal of an action into words, and returns any other error as it is.
func explainRefusal(err error) error {
	if earlier, decided := errors.AsType[order.DecidedError](err); decided {
		return userError{http.StatusConflict, "Nothing was done: " + describeDecision(earlier.Decision) + "."}
	}
	for known, shown := range refusals {
		if errors.Is(err, known) {
			return shown
		}
	}
	return err
}

func describeDecision(d order.Decision) string {
	did := "had already " + d.Action.Past() + " this review"
	if d.Action == order.Detach {
		did = "had already attached this money to order " + d.OtherOrder
	}
	return d.By + " " + did + onDate(d.At)
}

func onDate(at time.Time) string { return at.UTC().Format(" on 2 Jan 2006 at 15:04:05") }

// refuse shows an action's page again, with why nothing was done and with the user's note.
func (r *request) refuse(err error, show handler) error {
	return r.showFormError(explainRefusal(err), show)
}

// seen returns the stamp of the preview that the form showed for an action. It is never empty, which would ask for no check.
func (r *request) seen(action string) string {
	return cmp.Or(r.PostFormValue("seen_"+action), "none")
}

// confirms reports whether the form asks for its action to be done. If the user has edited the field that the preview was
// made from, the button that they pressed names something else than they want, and the page is to be shown again.
func (r *request) confirms(field string) bool {
	if action := r.PostFormValue("action"); action == "" || action == "preview" {
		return false
	}
	if typed, previewed := r.PostFormValue(field), r.PostFormValue("previewed"); typed != previewed && strings.TrimSpace(typed) != previewed {
		r.Notice = notice{warn, "Nothing was done yet: you edited the form after the preview was made. Check the new preview, and confirm it."}
		return false
	}
	return true
}

func (r *request) author() (order.Author, error) {
	note := strings.TrimSpace(strings.ReplaceAll(r.PostFormValue("note"), "\r\n", "\n"))
	if utf8.RuneCountInString(note) > maxNoteLength {
		return order.Author{}, errLongNote
	}
	return order.Author{By: r.Caller.Name, Note: note}, nil
}

// Link is [link] for a page that is to lead back to the same list as this one.
func (r *request) Link(page string, pairs ...string) string {
	return link(page, append(pairs, "back", r.Back(""))...)
}

package console

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	maxReviewsCounted = 100 // for the tab, which every page shows
	maxNoteLength     = 2000
)

var (
	errLongNote  = userError{http.StatusUnprocessableEntity, "Nothing was done: a note may have 2,000 characters at most."}
	errBadAction = userError{http.StatusUnprocessableEntity, "That action does not apply to this review."}
)

type reviewQueue struct {
	list[store.Review]
	Reviews []reviewView
	Reason  order.Reason
	Reasons map[order.Reason]store.Queue
	Open    int64
}

var reviewsPage = newPage[reviewQueue]("reviews", "reviews")

func (c *Console) reviews(r *request) error {
	progress, err := c.Store.Progress(r.Context())
	if err != nil {
		return err
	}
	queue := reviewQueue{Reasons: progress.Reviews, Open: progress.AllReviews().Count}
	if reason := order.Reason(r.FormValue("reason")); slices.Contains(order.Reasons, reason) {
		queue.Reason = reason
	}
	queue.list, err = readList(r,
		func(page store.Page) ([]store.Review, error) {
			return c.Store.OpenReviews(r.Context(), "", queue.Reason, page)
		},
		func(r store.Review) (time.Time, string) { return r.OpenedAt, r.ID })
	if err != nil {
		return err
	}
	for _, review := range queue.Rows {
		view, err := c.Store.Order(r.Context(), review.OrderID)
		if err != nil {
			return err
		}
		queue.Reviews = append(queue.Reviews, newReviewView(review, view))
	}
	return reviewsPage.show(r, queue)
}

type reviewDetail struct {
	reviewView
	Decision *order.Decision
	Target   attachTarget
}

var reviewPage = newPage[reviewDetail]("review", "reviews")

func (c *Console) review(r *request) error {
	review, view, err := c.Review(r.Context(), r.FormValue("id"))
	if err != nil {
		return err
	}
	detail := reviewDetail{reviewView: newReviewView(review, view), Decision: view.Order.DecisionOn(review.ID)}
	if detail.Target, err = c.attachTarget(r); err != nil {
		return err
	}
	return reviewPage.show(r, detail)
}

func (c *Console) decide(r *request) error {
	id, to := r.FormValue("id"), r.PostFormValue("to")
	next := link("review", "id", id)
	author, err := r.author()
	switch action := order.Action(r.PostFormValue("action")); {
	case err != nil:
	case action == order.Accept, action == order.Dismiss:
		err = c.Resolve(r.Context(), id, action, author)
	case action == order.Attach:
		next, err = link("order", "id", to), c.AttachReview(r.Context(), id, to, author)
	default:
		err = errBadAction
	}
	if err != nil {
		return r.showFormError(err, c.review)
	}
	return r.redirect(next)
}

func (r *request) author() (order.Author, error) {
	note := strings.TrimSpace(strings.ReplaceAll(r.PostFormValue("note"), "\r\n", "\n"))
	if utf8.RuneCountInString(note) > maxNoteLength {
		return order.Author{}, errLongNote
	}
	return order.Author{By: r.Caller.Name, Note: note}, nil
}

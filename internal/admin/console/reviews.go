package console

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

const (
	mostReviewsCounted = 100 // for the tab, which every page shows
	maxNoteLength      = 2000
)

var (
	errLongNote  = refusal{http.StatusUnprocessableEntity, "Nothing was done: a note may have 2,000 characters at most."}
	errBadAction = refusal{http.StatusUnprocessableEntity, "That is not something that can be done with this review."}
)

type reviewQueue struct {
	list[store.Review]
	Cases   []reviewCase
	Reason  order.Reason
	Reasons map[order.Reason]store.Queue
	Open    int64
}

var reviewsPage = newPage[reviewQueue]("reviews", "reviews")

func (c *Console) reviews(v *visit) error {
	progress, err := c.Store.Progress(v.Context())
	if err != nil {
		return err
	}
	queue := reviewQueue{Reasons: progress.Reviews, Open: allReviews(progress).Count}
	if reason := order.Reason(v.FormValue("reason")); slices.Contains(order.Reasons, reason) {
		queue.Reason = reason
	}
	queue.list, err = readList(v,
		func(page store.Page) ([]store.Review, error) {
			return c.Store.OpenReviews(v.Context(), "", queue.Reason, page)
		},
		func(r store.Review) (time.Time, string) { return r.OpenedAt, r.ID })
	if err != nil {
		return err
	}
	for _, review := range queue.Rows {
		view, err := c.Store.Order(v.Context(), review.OrderID)
		if err != nil {
			return err
		}
		queue.Cases = append(queue.Cases, caseOf(review, view))
	}
	return reviewsPage.show(v, queue)
}

type reviewFile struct {
	reviewCase
	Decision *order.Decision
	Target   target
}

var reviewPage = newPage[reviewFile]("review", "reviews")

func (c *Console) readReview(v *visit) (reviewCase, error) {
	review, err := c.Store.Review(v.Context(), v.FormValue("id"))
	if err != nil {
		return reviewCase{}, err
	}
	view, err := c.Store.Order(v.Context(), review.OrderID)
	if err != nil {
		return reviewCase{}, err
	}
	return caseOf(review, view), nil
}

func (c *Console) review(v *visit) error {
	review, err := c.readReview(v)
	if err != nil {
		return err
	}
	file := reviewFile{reviewCase: review, Decision: review.Order.DecisionOn(review.ID)}
	if file.Target, err = c.target(v); err != nil {
		return err
	}
	return reviewPage.show(v, file)
}

func (c *Console) decide(v *visit) error {
	review, err := c.readReview(v)
	if err != nil {
		return err
	}
	author, err := v.author()
	done := link("review", "id", review.ID)
	switch action := order.Action(v.PostFormValue("action")); {
	case err != nil:
	case action == order.Accept, action == order.Dismiss:
		err = c.Engine.Resolve(v.Context(), review.OrderID, review.ID, action, author)
	case action == order.Attach && review.Attachable():
		var payments []payment.Key
		for _, payment := range review.Payments {
			payments = append(payments, payment.Key)
		}
		done, err = c.attach(v, payments, author, &engine.ReviewOf{ID: review.ID, Order: review.OrderID})
	default:
		err = errBadAction
	}
	if err != nil {
		return v.refuse(err, c.review)
	}
	return v.redirect(done)
}

func (v *visit) author() (order.Author, error) {
	note := strings.TrimSpace(strings.ReplaceAll(v.PostFormValue("note"), "\r\n", "\n"))
	if utf8.RuneCountInString(note) > maxNoteLength {
		return order.Author{}, errLongNote
	}
	return order.Author{By: v.Caller.Name, Note: note}, nil
}

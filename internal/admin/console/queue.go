package console

import (
	"net/url"
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

const maxReviewsCounted = 100 // for the tab, which every page shows

type reviewQueue struct {
	list[store.Review]
	Reviews        []reviewView
	Filter         store.ReviewFilter
	Groups         []store.ReviewGroup
	Open, Matching int64
}

// Advice is that of the cause which the list is filtered by.
func (q reviewQueue) Advice() string { return reviewKinds[q.Filter.Group].Advice }

// Acceptable reports whether any review of the page can be accepted.
func (q reviewQueue) Acceptable() bool {
	return slices.ContainsFunc(q.Rows, func(r store.Review) bool { return r.IfAccepted() != "" })
}

// AtOnce is how many of the matching reviews one decision takes.
func (q reviewQueue) AtOnce() int64 { return min(q.Matching, maxDecidedAtOnce) }

var reviewsPage = newPage[reviewQueue]("reviews", "reviews")

func reviewFilter(query url.Values) (filter store.ReviewFilter) {
	if reason := order.Reason(query.Get("reason")); slices.Contains(order.Reasons, reason) {
		filter.Reason = reason
	}
	if cause := query.Get("cause"); store.IsText(cause) {
		filter.Group = cause
	}
	return filter
}

// queueFilter returns the filter of the list that the user came from.
func (r *request) queueFilter() store.ReviewFilter {
	back, err := url.Parse(r.Back(link("reviews")))
	if err != nil {
		return store.ReviewFilter{}
	}
	return reviewFilter(back.Query())
}

func (c *Console) reviews(r *request) (err error) {
	queue := reviewQueue{Filter: reviewFilter(r.Form)}
	if queue.Groups, err = c.Store.ReviewGroups(r.Context()); err != nil {
		return err
	}
	for _, group := range queue.Groups {
		queue.Open += group.Count
		if (queue.Filter.Reason == "" || queue.Filter.Reason == group.Reason) && (queue.Filter.Group == "" || queue.Filter.Group == group.Name) {
			queue.Matching += group.Count
		}
	}
	queue.list, err = readList(r,
		func(page store.Page) ([]store.Review, error) {
			return c.Store.OpenReviews(r.Context(), queue.Filter, page)
		},
		func(r store.Review) (time.Time, string) { return r.OpenedAt, r.ID })
	if err != nil {
		return err
	}
	if queue.Reviews, err = c.reviewViews(r.Context(), queue.Rows); err != nil {
		return err
	}
	return reviewsPage.show(r, queue)
}

// nextReview returns the id of the open review that follows one in the list that the user came from. After the last comes the first.
func (c *Console) nextReview(r *request, review store.Review) (string, error) {
	for _, page := range []store.Page{{Before: review.OpenedAt, BeforeID: review.ID, Limit: 1}, {Limit: 1}} {
		found, err := c.Store.OpenReviews(r.Context(), r.queueFilter(), page)
		if err != nil {
			return "", err
		}
		if len(found) > 0 && found[0].ID != review.ID {
			return found[0].ID, nil
		}
	}
	return "", nil
}

type decidedList struct {
	list[store.DecidedReview]
	Reviews []reviewView
}

var decidedPage = newPage[decidedList]("decided", "reviews")

func (c *Console) decidedReviews(r *request) (err error) {
	var body decidedList
	body.list, err = readList(r,
		func(page store.Page) ([]store.DecidedReview, error) { return c.Store.DecidedReviews(r.Context(), page) },
		func(r store.DecidedReview) (time.Time, string) { return r.DecidedAt, r.ID })
	if err != nil {
		return err
	}
	reviews := make([]store.Review, len(body.Rows))
	for i, row := range body.Rows {
		reviews[i] = row.Review
	}
	if body.Reviews, err = c.reviewViews(r.Context(), reviews); err != nil {
		return err
	}
	return decidedPage.show(r, body)
}

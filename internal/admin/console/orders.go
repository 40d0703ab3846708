package console

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/processor/reconcile"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

const mostEventsShown = 500

type orderList struct {
	list[*order.Order]
	Status   order.Status
	Statuses []order.Status
}

var ordersPage = newPage[orderList]("orders", "orders")

func (c *Console) orders(v *visit) (err error) {
	body, wanted := orderList{Statuses: order.Statuses}, order.Statuses
	if status := order.Status(v.FormValue("status")); slices.Contains(order.Statuses, status) {
		body.Status, wanted = status, []order.Status{status}
	}
	body.list, err = readList(v,
		func(page store.Page) ([]*order.Order, error) { return c.Store.Orders(v.Context(), wanted, page) },
		func(o *order.Order) (time.Time, string) { return o.CreatedAt, o.ID })
	if err != nil {
		return err
	}
	return ordersPage.show(v, body)
}

type orderStory struct {
	Order    *order.Order
	Payments []payment.Totals
	Reviews  []reviewCase
	Timeline []moment
	Cut      bool // there are older events
	Askable  bool
}

var orderPage = newPage[orderStory]("order", "orders")

func (c *Console) order(v *visit) error {
	view, err := c.Store.Order(v.Context(), v.FormValue("id"))
	if err != nil {
		return err
	}
	events, err := c.Store.OrderEvents(v.Context(), view, store.Page{Limit: mostEventsShown + 1})
	if err != nil {
		return err
	}
	story := orderStory{
		Order: view.Order, Payments: standings(view), Askable: view.Order.Exists() && anyAPI(c.Endpoints),
		Timeline: timeline(view, events[:min(len(events), mostEventsShown)]), Cut: len(events) > mostEventsShown,
	}
	for _, review := range view.Reviews {
		story.Reviews = append(story.Reviews, caseOf(review, view))
	}
	return orderPage.show(v, story)
}

func standings(view store.OrderView) []payment.Totals {
	all := make([]payment.Totals, len(view.Payments))
	for i, payment := range view.Payments {
		all[i] = payment.Totals(view.Order.Currency)
	}
	return all
}

func anyAPI(endpoints endpoint.Set) bool {
	return slices.ContainsFunc(endpoints.Names(), func(name string) bool { return endpoints[name].Access != nil })
}

func (c *Console) askProvider(v *visit) error {
	result, err := c.Reconciler.Order(v.Context(), v.FormValue("id"), false)
	if errors.Is(err, reconcile.ErrProvider) {
		err = refusal{http.StatusBadGateway, "Asking failed: " + err.Error() + "."}
	}
	if err != nil {
		return v.refuse(err, c.order)
	}
	v.Notice = answerOf(result)
	if v.OpenReviews, err = c.Store.CountOpenReviews(v.Context(), mostReviewsCounted); err != nil {
		return err
	}
	return c.order(v)
}

func answerOf(result reconcile.Result) notice {
	asked := "Asked " + strings.Join(result.Endpoints, " and ")
	switch {
	case len(result.Endpoints) == 0:
		return notice{warn, "Nobody was asked: this order's endpoints have no api in the config."}
	case result.Events == 0:
		return notice{info, asked + ", and learned nothing new."}
	default:
		return notice{good, asked + ", and added " + plural(int64(result.Events), "event") + " to the timeline."}
	}
}

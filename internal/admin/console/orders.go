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

const maxEventsShown = 500

type orderList struct {
	list[*order.Order]
	Status   order.Status
	Statuses []order.Status
}

var ordersPage = newPage[orderList]("orders", "orders")

func (c *Console) orders(r *request) (err error) {
	body, wanted := orderList{Statuses: order.Statuses}, store.OrderFilter{}
	if status := order.Status(r.FormValue("status")); slices.Contains(order.Statuses, status) {
		body.Status, wanted.Statuses = status, []order.Status{status}
	}
	body.list, err = readList(r,
		func(page store.Page) ([]*order.Order, error) { return c.Store.Orders(r.Context(), wanted, page) },
		func(o *order.Order) (time.Time, string) { return o.CreatedAt, o.ID })
	if err != nil {
		return err
	}
	return ordersPage.show(r, body)
}

type orderDetail struct {
	Order     *order.Order
	Bill      order.Bill
	Payments  []payment.Totals
	Reviews   []reviewView
	Timeline  []timelineEntry
	Truncated bool // there are older events
	HasAPI    bool
}

var orderPage = newPage[orderDetail]("order", "orders")

func (c *Console) order(r *request) error {
	view, err := c.Store.Order(r.Context(), r.FormValue("id"))
	if err != nil {
		return err
	}
	events, err := c.Store.OrderEvents(r.Context(), view, store.Page{Limit: maxEventsShown + 1})
	if err != nil {
		return err
	}
	detail := orderDetail{
		Order: view.Order, Bill: view.Order.Bill(view.Payments), Payments: paymentTotals(view), HasAPI: view.Order.Exists() && anyAPI(c.Endpoints),
		Timeline: timeline(view, events[:min(len(events), maxEventsShown)]), Truncated: len(events) > maxEventsShown,
	}
	for _, review := range view.Reviews {
		detail.Reviews = append(detail.Reviews, newReviewView(review, view))
	}
	return orderPage.show(r, detail)
}

func paymentTotals(view store.OrderView) []payment.Totals {
	all := make([]payment.Totals, len(view.Payments))
	for i, p := range view.Payments {
		all[i] = p.Totals(view.Order.Currency)
	}
	return all
}

func anyAPI(endpoints endpoint.Set) bool {
	return slices.ContainsFunc(endpoints.Names(), func(name string) bool { return endpoints[name].API != nil })
}

func (c *Console) reconcileOrder(r *request) error {
	result, err := c.Reconciler.Order(r.Context(), r.FormValue("id"), false)
	if errors.Is(err, reconcile.ErrProvider) {
		err = userError{http.StatusBadGateway, "The query failed: " + err.Error() + "."}
	}
	if err != nil {
		return r.showFormError(err, c.order)
	}
	r.Notice = reconcileNotice(result)
	if r.OpenReviews, err = c.Store.CountOpenReviews(r.Context(), maxReviewsCounted); err != nil {
		return err
	}
	return c.order(r)
}

func reconcileNotice(result reconcile.Result) notice {
	queried := "Queried " + strings.Join(result.Endpoints, " and ")
	switch {
	case len(result.Endpoints) == 0:
		return notice{warn, "No provider was queried: this order's endpoints have no api in the config."}
	case result.Events == 0:
		return notice{info, queried + ", and found nothing new."}
	default:
		return notice{good, queried + ", and added " + plural(int64(result.Events), "event") + " to the timeline."}
	}
}

package console

import (
	"slices"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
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
	Costs     []costLine
	Payments  []payment.Totals
	Reviews   []reviewView
	Dismissed []dismissal
	Elsewhere []paymentElsewhere
	Contested []contestedPayment
	Timeline  []timelineEntry
	Truncated bool // there are older events
	HasAPI    bool
	NotAsked  string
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
	amounts := lastAmounts(view, events)
	detail := orderDetail{
		Order: view.Order, Bill: view.Order.Bill(view.Payments), Payments: amounts.fillAll(paymentTotals(view)),
		Dismissed: dismissals(view), Contested: contestedPayments(view),
		Timeline: timeline(view, events[:min(len(events), maxEventsShown)], amounts), Truncated: len(events) > maxEventsShown,
		HasAPI: view.Order.Exists() && anyAPI(c.Endpoints), NotAsked: notAsked(c.Endpoints, view),
	}
	detail.Costs = costLines(view.Order, detail.Bill)
	if detail.Elsewhere, err = c.paymentsElsewhere(r.Context(), view); err != nil {
		return err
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

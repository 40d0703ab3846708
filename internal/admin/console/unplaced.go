package console

import (
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// unplacedMoney is all money that counts for no order.
type unplacedMoney struct {
	list[store.FoundPayment] // the payments that name none
	Held                     []heldPayment
	MoreAfter                string // the last order of Held, if others follow
}

// A heldPayment names an order that is not registered.
type heldPayment struct {
	payment.Totals
	Order *order.Order
}

// Money is what the payment keeps or has on hold.
func (p heldPayment) Money() string { return moneyIn([]payment.Totals{p.Totals}).String() }

var unplacedPage = newPage[unplacedMoney]("payments", "reviews")

func (c *Console) moneyWithoutOrder(r *request) (err error) {
	var body unplacedMoney
	body.list, err = readList(r,
		func(page store.Page) ([]store.FoundPayment, error) {
			return c.Store.PaymentsWithoutOrder(r.Context(), page)
		},
		func(p store.FoundPayment) (time.Time, string) { return p.CreatedAt, p.Key.Source + " " + p.Key.ID })
	if err != nil {
		return err
	}
	orders, err := c.Store.UnregisteredWithMoney(r.Context(), r.FormValue("after"), pageSize+1)
	if err != nil {
		return err
	}
	if len(orders) > pageSize {
		orders, body.MoreAfter = orders[:pageSize], orders[pageSize-1].ID
	}
	payments, err := c.Store.PaymentsOfOrders(r.Context(), orders)
	if err != nil {
		return err
	}
	for _, o := range orders {
		for _, p := range payments[o.ID] {
			if totals := p.Totals(""); len(moneyIn([]payment.Totals{totals})) > 0 {
				body.Held = append(body.Held, heldPayment{totals, o})
			}
		}
	}
	return unplacedPage.show(r, body)
}

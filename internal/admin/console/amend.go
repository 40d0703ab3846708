package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tillwire/tillwire/internal/config"
	"github.com/tillwire/tillwire/internal/core/money"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

// MayAmend reports whether the user may change an order's total.
func (r *request) MayAmend() bool { return r.Caller.HasScope(config.ScopeRegister) }

type amendmentForm struct {
	Order   *order.Order
	Typed   string
	Preview *preview // nil until a total is typed
}

var amendPage = newPage[amendmentForm]("amend", "orders")

func (c *Console) registeredOrder(r *request) (*order.Order, error) {
	view, err := c.Store.Order(r.Context(), r.FormValue("id"))
	if errors.Is(err, store.ErrNotFound) || err == nil && !view.Order.Exists() {
		return nil, order.ErrNoSuchOrder
	}
	return view.Order, err
}

func parseTotal(typed, currency string) (int64, error) {
	amount, err := money.Parse(strings.TrimSpace(typed), currency)
	switch {
	case errors.Is(err, money.ErrNotDecimal):
		return 0, userError{http.StatusUnprocessableEntity,
			fmt.Sprintf("Write the total like %s, with no comma, sign or currency.", money.Decimal(125000, currency))}
	case err != nil:
		return 0, userError{http.StatusUnprocessableEntity, fmt.Sprintf("For %s, that total %s.", currency, err)}
	case amount > payment.MaxAmount:
		return 0, userError{http.StatusUnprocessableEntity, "That total is too large."}
	}
	return amount, nil
}

func (c *Console) amendment(r *request) (err error) {
	form := amendmentForm{Typed: r.FormValue("total")}
	if form.Order, err = c.registeredOrder(r); err != nil {
		return err
	}
	if form.Typed == "" || !r.MayAmend() {
		return amendPage.show(r, form)
	}
	var impact engine.Impact
	amount, err := parseTotal(form.Typed, form.Order.Currency)
	if err == nil {
		impact, err = c.Engine.DryRun().Amend(r.Context(), form.Order.ID, amount, order.Author{}, "")
	}
	form.Preview, err = newPreview("amend", impact, err, func(e engine.Effect) caption {
		return caption{"Amend the total of order", e.Order.ID, "to " + formatMoney(amount, e.Order.Currency)}
	})
	if err != nil {
		return err
	}
	if len(impact.Effects) > 0 {
		after := impact.Effects[0]
		if missing := after.Order.Bill(after.Payments).Outstanding; missing > 0 {
			details := &form.Preview.Effects[0].Details
			*details = append(*details, "The buyer then owes "+formatMoney(missing, after.Order.Currency)+".")
		}
	}
	return amendPage.show(r, form)
}

func (c *Console) amend(r *request) error {
	author, err := r.author()
	if err != nil {
		return r.refuse(err, c.amendment)
	}
	if !r.confirms("total") {
		return c.amendment(r)
	}
	o, err := c.registeredOrder(r)
	if err != nil {
		return err
	}
	amount, err := parseTotal(r.PostFormValue("previewed"), o.Currency)
	if err == nil {
		_, err = c.Engine.Amend(r.Context(), o.ID, amount, author, r.seen("amend"))
	}
	if errors.Is(err, engine.ErrChanged) {
		if now, unread := c.registeredOrder(r); unread == nil && len(now.Terms.Amendments) > 0 {
			last := now.Terms.Amendments[len(now.Terms.Amendments)-1]
			err = userError{http.StatusConflict,
				errChanged.Text + " The latest amendment: " + last.By + " made it " + formatMoney(last.To, now.Currency) + onDate(last.At) + "."}
		}
	}
	if err != nil {
		return r.refuse(err, c.amendment)
	}
	return r.redirect(r.Link("order", "id", o.ID))
}

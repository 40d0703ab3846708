package console

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/store"
)

var unattachedPage = newPage[list[store.FoundPayment]]("payments", "reviews")

func (c *Console) unattached(r *request) error {
	payments, err := readList(r,
		func(page store.Page) ([]store.FoundPayment, error) {
			return c.Store.PaymentsWithoutOrder(r.Context(), page)
		},
		func(p store.FoundPayment) (time.Time, string) { return p.CreatedAt, p.Key.Source + " " + p.Key.ID })
	if err != nil {
		return err
	}
	return unattachedPage.show(r, payments)
}

type paymentDetail struct {
	store.FoundPayment
	Target attachTarget
}

var paymentPage = newPage[paymentDetail]("payment", "reviews")

func (c *Console) readPayment(r *request) (store.FoundPayment, error) {
	found, err := c.Store.FindPayments(r.Context(), r.FormValue("id"))
	if err != nil {
		return store.FoundPayment{}, err
	}
	at := slices.IndexFunc(found, func(p store.FoundPayment) bool { return p.Key.Source == r.FormValue("source") })
	if at < 0 {
		return store.FoundPayment{}, order.ErrNoSuchPayment
	}
	return found[at], nil
}

func (c *Console) payment(r *request) (err error) {
	var detail paymentDetail
	if detail.FoundPayment, err = c.readPayment(r); err != nil {
		return err
	}
	if detail.Target, err = c.attachTarget(r); err != nil {
		return err
	}
	return paymentPage.show(r, detail)
}

func (c *Console) attachPayment(r *request) error {
	p, err := c.readPayment(r)
	if err != nil {
		return err
	}
	to := r.PostFormValue("to")
	author, err := r.author()
	if err == nil {
		err = c.AttachPayment(r.Context(), p.Key, to, false, author)
	}
	if err != nil {
		return r.showFormError(err, c.payment)
	}
	return r.redirect(link("order", "id", to))
}

// An attachTarget is the order that money is about to be attached to. Attaching cannot be undone, so the console shows
// the order first.
type attachTarget struct {
	Typed string
	Order *order.Order // nil unless it is registered
}

func (c *Console) attachTarget(r *request) (attachTarget, error) {
	t := attachTarget{Typed: r.FormValue("to")}
	if t.Typed == "" {
		return t, nil
	}
	for _, id := range slices.Compact([]string{t.Typed, strings.TrimSpace(t.Typed)}) {
		view, err := c.Store.Order(r.Context(), id)
		if err == nil && view.Order.Exists() {
			return attachTarget{id, view.Order}, nil
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return t, err
		}
	}
	return t, nil
}

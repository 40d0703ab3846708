package console

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

var unattachedPage = newPage[list[store.FoundPayment]]("payments", "reviews")

func (c *Console) unattached(v *visit) error {
	payments, err := readList(v,
		func(page store.Page) ([]store.FoundPayment, error) {
			return c.Store.PaymentsWithoutOrder(v.Context(), page)
		},
		func(p store.FoundPayment) (time.Time, string) { return p.CreatedAt, p.Key.Source + " " + p.Key.ID })
	if err != nil {
		return err
	}
	return unattachedPage.show(v, payments)
}

type paymentFile struct {
	store.FoundPayment
	Target target
}

var paymentPage = newPage[paymentFile]("payment", "reviews")

func (c *Console) readPayment(v *visit) (store.FoundPayment, error) {
	found, err := c.Store.FindPayments(v.Context(), v.FormValue("id"))
	if err != nil {
		return store.FoundPayment{}, err
	}
	at := slices.IndexFunc(found, func(p store.FoundPayment) bool { return p.Key.Source == v.FormValue("source") })
	if at < 0 {
		return store.FoundPayment{}, order.ErrNoSuchPayment
	}
	return found[at], nil
}

func (c *Console) payment(v *visit) (err error) {
	var file paymentFile
	if file.FoundPayment, err = c.readPayment(v); err != nil {
		return err
	}
	if file.Target, err = c.target(v); err != nil {
		return err
	}
	return paymentPage.show(v, file)
}

func (c *Console) attachPayment(v *visit) error {
	p, err := c.readPayment(v)
	if err != nil {
		return err
	}
	author, err := v.author()
	if err != nil {
		return v.refuse(err, c.payment)
	}
	done, err := c.attach(v, []payment.Key{p.Key}, author, nil)
	if err != nil {
		return v.refuse(err, c.payment)
	}
	return v.redirect(done)
}

// attach gives payments to the order that the form names, and returns that order's address.
func (c *Console) attach(v *visit, payments []payment.Key, author order.Author, reviewed *engine.ReviewOf) (string, error) {
	to := v.PostFormValue("to")
	if payment.CheckOrderID(to) != nil {
		return "", order.ErrNoSuchOrder
	}
	return link("order", "id", to), c.Engine.Attach(v.Context(), payments, to, author, reviewed)
}

// A target is the order that money is about to be attached to. That cannot be undone, so it is shown first.
type target struct {
	Typed string
	Order *order.Order // nil unless it is registered
}

func (c *Console) target(v *visit) (target, error) {
	t := target{Typed: v.FormValue("to")}
	if t.Typed == "" {
		return t, nil
	}
	for _, id := range slices.Compact([]string{t.Typed, strings.TrimSpace(t.Typed)}) {
		view, err := c.Store.Order(v.Context(), id)
		if err == nil && view.Order.Exists() {
			return target{id, view.Order}, nil
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return t, err
		}
	}
	return t, nil
}

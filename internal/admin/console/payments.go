package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/store"
)

type paymentDetail struct {
	store.FoundPayment
	Order      *order.Order // the one that it counts or is held for, or nil
	Placements []placement
	Target     attachTarget
}

// A placement is an operator's decision that a payment counts for an order.
type placement struct {
	order.Decision
	To string
}

// Action is how the payment would come to count for another order.
func (d paymentDetail) Action() order.Action {
	if d.Order != nil && d.Order.Exists() {
		return move
	}
	return order.Attach
}

var paymentPage = newPage[paymentDetail]("payment", "reviews")

func (c *Console) readPayment(r *request) (detail paymentDetail, err error) {
	found, err := c.Store.FindPayments(r.Context(), r.FormValue("id"))
	if err != nil {
		return detail, err
	}
	at := slices.IndexFunc(found, func(p store.FoundPayment) bool { return p.Key.Source == r.FormValue("source") })
	if at < 0 {
		return detail, order.ErrNoSuchPayment
	}
	detail.FoundPayment = found[at]
	orders, err := c.Store.NamedOrders(r.Context(), detail.PastOrders())
	for _, o := range orders {
		if o.ID == detail.OrderID {
			detail.Order = o
		}
		for _, d := range o.Decisions {
			if d.Action == order.Attach && (*d.Payment == detail.Key || d.Payment.Source == detail.Key.Source && slices.Contains(detail.Aliases(), d.Payment.ID)) {
				detail.Placements = append(detail.Placements, placement{d, o.ID})
			}
		}
	}
	slices.SortFunc(detail.Placements, func(a, b placement) int { return b.At.Compare(a.At) })
	return detail, err
}

func (c *Console) payment(r *request) error {
	detail, err := c.readPayment(r)
	if err != nil {
		return err
	}
	if r.MayOperate() {
		detail.Target, err = previewAttachment(r, detail.Action(), func(to string) (engine.Impact, error) {
			a := engine.Attachment{Payments: []payment.Key{detail.Key}, Order: to, Move: detail.Action() == move}
			return c.DryRun().Attach(r.Context(), a, order.Author{})
		})
		if err != nil {
			return err
		}
	}
	return paymentPage.show(r, detail)
}

func (c *Console) attachPayment(r *request) error {
	action, key := order.Action(r.PostFormValue("action")), payment.Key{Source: r.FormValue("source"), ID: r.FormValue("id")}
	author, err := r.author()
	switch {
	case err != nil:
	case !r.confirms("to"):
		return c.payment(r)
	case action == order.Attach, action == move:
		a := engine.Attachment{Payments: []payment.Key{key}, Order: r.PostFormValue("previewed"), Move: action == move, Seen: r.seen(string(action))}
		_, err = c.Attach(r.Context(), a, author)
	default:
		err = errBadAction
	}
	if errors.Is(err, engine.ErrChanged) {
		if now, unread := c.readPayment(r); unread == nil && len(now.Placements) > 0 {
			last := now.Placements[0]
			err = userError{http.StatusConflict, errChanged.Text + " The latest decision: " + last.By + " attached this payment to order " + last.To + onDate(last.At) + "."}
		}
	}
	if err != nil {
		return r.refuse(err, c.payment)
	}
	return r.redirect(r.Link("payment", "source", key.Source, "id", key.ID))
}

package console

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/store"
)

// A hit is an order, review, payment or event whose id matches the query exactly.
type hit struct{ Kind, Source, Order, Link string }

type results struct {
	Query  string
	Hits   []hit
	Orders []*order.Order // whose ids begin with the query
	More   bool
}

var searchPage = newPage[results]("search", "orders")

func (c *Console) search(r *request) (err error) {
	typed := r.FormValue("q")
	found := results{Query: strings.TrimSpace(typed)}
	if found.Query == "" {
		return r.redirect(link("orders"))
	}
	// Spaces around an id mostly come from pasting it, but may be part of it.
	for _, id := range slices.Compact([]string{typed, found.Query}) {
		if found.Hits, err = c.hits(r.Context(), id); err != nil {
			return err
		} else if len(found.Hits) > 0 {
			break
		}
	}
	// Go straight to the first hit if all are of one order. That is common: a generic provider's payment may have its
	// order's id.
	if len(found.Hits) > 0 && !slices.ContainsFunc(found.Hits[1:], func(h hit) bool { return h.Order == "" || h.Order != found.Hits[0].Order }) {
		return r.redirect(found.Hits[0].Link)
	}
	if found.Orders, err = c.Store.OrdersBeginning(r.Context(), found.Query, pageSize+1); err != nil {
		return err
	}
	found.Orders, found.More = found.Orders[:min(len(found.Orders), pageSize)], len(found.Orders) > pageSize
	return searchPage.show(r, found)
}

func (c *Console) hits(ctx context.Context, id string) (hits []hit, err error) {
	if _, err := c.Store.Order(ctx, id); err == nil {
		hits = append(hits, hit{Kind: "Order", Order: id, Link: link("order", "id", id)})
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if review, err := c.Store.Review(ctx, id); err == nil {
		hits = append(hits, hit{Kind: "Review", Order: review.OrderID, Link: link("review", "id", id)})
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	add := func(kind string, p payment.Key, orderID string) {
		to := link("order", "id", orderID, "found", id)
		if orderID == "" {
			to = link("payment", "source", p.Source, "id", p.ID)
		}
		hits = append(hits, hit{kind, p.Source, orderID, to})
	}
	payments, err := c.Store.FindPayments(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, p := range payments {
		add("Payment", p.Key, p.OrderID)
	}
	events, err := c.Store.FindEvents(ctx, id)
	for _, e := range events {
		add("Event", payment.Key{Source: e.Source, ID: e.Subject()}, e.OrderID)
	}
	return hits, err
}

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

const maxSpellings = 5

// A hit is something whose whole id matches the query.
type hit struct {
	Kind, ID, Source, Order string
	Link                    string // empty for an event whose payment is not stored
}

type results struct {
	list[*order.Order] // whose ids begin with the query
	Query              string
	Hits               []hit
	MoreHits, More     bool
}

var searchPage = newPage[results]("search", "orders")

func (c *Console) search(r *request) (err error) {
	typed := r.FormValue("q")
	found := results{Query: strings.TrimSpace(typed)}
	if found.Query == "" {
		return r.redirect(link("orders"))
	}
	ids := readings(typed)
	if found.Hits, err = c.bestHits(r.Context(), ids); err != nil {
		return err
	}
	// Go straight to the first hit if all are of one order. That is common: a generic provider's payment may have its
	// order's id.
	if hits := found.Hits; len(hits) > 0 && hits[0].Link != "" &&
		!slices.ContainsFunc(hits[1:], func(h hit) bool { return h.Order == "" || h.Order != hits[0].Order }) {
		return r.redirect(hits[0].Link)
	}
	for _, id := range ids {
		if found.Rows, err = c.Store.OrdersBeginning(r.Context(), id, pageSize+1); err != nil {
			return err
		} else if len(found.Rows) > 0 {
			break
		}
	}
	found.Here = link("search", "q", typed)
	found.Hits, found.MoreHits = found.Hits[:min(len(found.Hits), pageSize)], len(found.Hits) > pageSize
	found.Rows, found.More = found.Rows[:min(len(found.Rows), pageSize)], len(found.Rows) > pageSize
	return searchPage.show(r, found)
}

// bestHits returns the hits of the first reading that has any. Letter case decides only between ids that are stored.
func (c *Console) bestHits(ctx context.Context, readings []string) (hits []hit, err error) {
	for _, id := range readings {
		if hits, err = c.hits(ctx, id); err == nil && len(hits) == 0 {
			hits, err = c.hitsInAnyCase(ctx, id)
		}
		if err != nil {
			return nil, err
		}
		parts, err := c.partHits(ctx, id)
		if hits = append(hits, parts...); len(hits) > 0 || err != nil {
			return hits, err
		}
	}
	return nil, nil
}

func (c *Console) hitsInAnyCase(ctx context.Context, id string) (hits []hit, err error) {
	spellings, err := c.Store.Spellings(ctx, id, maxSpellings)
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		more, err := c.hits(ctx, spelling)
		if err != nil {
			return nil, err
		}
		hits = append(hits, more...)
	}
	return hits, err
}

// hits returns the orders, reviews, payments and events that have exactly an id.
func (c *Console) hits(ctx context.Context, id string) (hits []hit, err error) {
	if _, err := c.Store.Order(ctx, id); err == nil {
		hits = append(hits, hit{Kind: "Order", ID: id, Order: id, Link: link("order", "id", id)})
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if review, err := c.Store.Review(ctx, id); err == nil {
		hits = append(hits, hit{Kind: "Review", ID: id, Order: review.OrderID, Link: link("review", "id", id)})
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	payments, err := c.Store.FindPayments(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, p := range payments {
		hits = append(hits, paymentHit("Payment", id, p.Payment))
	}
	events, err := c.Store.FindEvents(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		found, err := c.eventHit(ctx, e)
		if err != nil {
			return nil, err
		}
		hits = append(hits, found)
	}
	return hits, nil
}

func (c *Console) eventHit(ctx context.Context, e store.FoundEvent) (hit, error) {
	if e.OrderID != "" {
		return hit{"Event", e.ID, e.Source, e.OrderID, link("order", "id", e.OrderID, "found", e.ID)}, nil
	}
	payments, err := c.Store.FindPayments(ctx, e.Subject())
	if err != nil {
		return hit{}, err
	}
	owners, err := c.Store.FindParts(ctx, e.Subject(), pageSize) // an event that only names an object may name a refund
	for _, p := range append(payments, owners...) {
		if p.Key.Source == e.Source {
			return paymentHit("Event", e.ID, p.Payment), nil
		}
	}
	return hit{Kind: "Event", ID: e.ID, Source: e.Source}, err
}

var partNames = map[payment.Kind]string{
	payment.KindCapture: "Capture", payment.KindRefund: "Refund", payment.KindFullRefund: "Refund", payment.KindReference: "Checkout",
	payment.KindDispute: "Dispute", payment.KindDisputeOutcome: "Dispute", payment.KindUnclearOutcome: "Dispute", payment.KindChargeback: "Dispute",
}

func (c *Console) partHits(ctx context.Context, id string) (hits []hit, err error) {
	payments, err := c.Store.FindParts(ctx, id, pageSize+1)
	for _, p := range payments {
		parts := p.Parts()
		if at := slices.IndexFunc(parts, func(part payment.Fact) bool { return strings.EqualFold(part.ID, id) }); at >= 0 {
			hits = append(hits, paymentHit(partNames[parts[at].Kind], parts[at].ID, p.Payment))
		}
	}
	return hits, err
}

func paymentHit(kind, id string, p *payment.Payment) hit {
	if p.OrderID == "" {
		return hit{kind, id, p.Key.Source, "", link("payment", "source", p.Key.Source, "id", p.Key.ID)}
	}
	return hit{kind, id, p.Key.Source, p.OrderID, link("order", "id", p.OrderID, "found", id)}
}

// Package synccall gives the providers that ask questions their answers from committed state. Each call that
// changes something is a local event, under the same locks and rules as any webhook.
package synccall

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A Topic is the raw topic, for those who cannot wait for the outbox.
type Topic interface {
	// Copy returns once the broker has acknowledged a local event's copy.
	Copy(ctx context.Context, message store.Message) error
	Ping(ctx context.Context) error
}

// An Office is what all desks share.
type Office struct {
	Store   *store.Store
	Ledger  *engine.Ledger
	Metrics *metrics.Metrics
	Topic   Topic // needed only to answer calls
}

// A Desk serves one endpoint. It is safe for concurrent use.
type Desk struct {
	Office
	name, source string
	dialogue     provider.Dialogue
}

// Desks returns a desk for each endpoint whose provider asks questions, by the endpoint's name.
func (o Office) Desks(endpoints endpoint.Set) map[string]*Desk {
	desks := map[string]*Desk{}
	for name, e := range endpoints {
		if dialogue, ok := e.Adapter.(provider.Dialogue); ok {
			desks[name] = &Desk{Office: o, name: name, source: e.Source, dialogue: dialogue}
		}
	}
	return desks
}

// Decide implements [provider.Desk].
func (d *Desk) Decide(ctx context.Context, payment, order string, decide provider.Decision) error {
	before, err := d.Store.Incarnation(ctx)
	if err != nil {
		return err
	}
	standing, err := d.commit(ctx, payment, order, decide)
	if err != nil || standing == nil {
		return err
	}
	// Also when nothing changed: the call that made the change may have got no further than here.
	message, err := engine.LocalCopy(standing)
	if err != nil {
		return err
	}
	if err := d.Topic.Copy(ctx, message); err != nil {
		return err
	}
	// A database that was replaced before the copy arrived may have decided otherwise since.
	after, err := d.Store.Incarnation(ctx)
	if err == nil && after.ID != before.ID {
		return engine.ErrCatchingUp
	}
	return err
}

// commit returns the event that tells the payment's transaction as it stands afterwards, if it has one.
func (d *Desk) commit(ctx context.Context, payment, orderID string, decide provider.Decision) (standing *event.Event, err error) {
	result, err := d.Ledger.DecideTransaction(ctx, order.PaymentKey{Source: d.source, ID: payment}, orderID,
		func(book *order.Book, t event.Transaction, now time.Time) ([]event.Event, error) {
			standing = nil
			situation := d.situation(book, t, now)
			changed, err := decide(situation)
			if err != nil || changed == nil && !t.Known() {
				return nil, err
			}
			if changed != nil {
				t = *changed
				t.Revision = order.Next(t.Revision, now)
			}
			if standing, err = d.tell(payment, t, situation.Order); err != nil || changed == nil {
				return nil, err
			}
			return []event.Event{*standing}, nil
		})
	if err != nil {
		return nil, err
	}
	d.Metrics.Observe(result.Entries)
	return standing, nil
}

func (d *Desk) situation(book *order.Book, t event.Transaction, now time.Time) provider.Situation {
	return provider.Situation{
		Now: now, Transaction: t, Order: book.Order(t.Order),
		Reserved: book.Reserved(t.Order, now), ReservedElsewhere: book.ReservedElsewhere(t.Order, d.source, now),
	}
}

// tell gives the event the order's terms too, whose own copy may still be in the outbox when the database is lost.
func (d *Desk) tell(payment string, t event.Transaction, o *order.Order) (*event.Event, error) {
	eventType, facts, err := d.dialogue.Tell(t)
	if err != nil {
		return nil, fmt.Errorf("transaction %q: %w", payment, err)
	}
	return &event.Event{
		Key:         event.Key{Source: d.source, ID: payment + "@" + strconv.FormatInt(t.Revision, 10)},
		Type:        eventType,
		Endpoint:    d.name,
		ReceivedAt:  time.UnixMicro(t.Revision).UTC(),
		Report:      &order.Report{Payment: payment, Facts: append(facts, order.Fact{Kind: order.Claim, ID: t.Order})},
		Order:       t.Order,
		Terms:       new(o.Terms),
		Transaction: &t,
	}, nil
}

// Consider implements [provider.Desk].
func (d *Desk) Consider(ctx context.Context, orderID string) (situation provider.Situation, err error) {
	if err := d.Topic.Ping(ctx); err != nil {
		return situation, err
	}
	_, err = d.Ledger.Decide(ctx, engine.Scope{Orders: []string{orderID}}, func(book *order.Book, now time.Time) ([]event.Event, error) {
		situation = d.situation(book, event.Transaction{Order: orderID}, now)
		return nil, nil
	})
	return situation, err
}

// Find implements [provider.Desk].
func (d *Desk) Find(ctx context.Context, payment string, number int32, orderID string) (string, error) {
	return d.Store.FindTransaction(ctx, order.PaymentKey{Source: d.source, ID: payment}, number, orderID)
}

// Statement implements [provider.Desk].
func (d *Desk) Statement(ctx context.Context, from, to time.Time, each func(string, event.Transaction) error) error {
	if err := d.Ledger.CheckWhole(ctx); err != nil {
		return err
	}
	return d.Store.EachTransaction(ctx, d.source, from, to, each)
}

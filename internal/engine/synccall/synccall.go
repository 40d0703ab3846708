// Package synccall gives the providers that ask questions their answers from committed state. Each call that
// changes something is a local event, under the same locks and rules as any webhook.
package synccall

import (
	"context"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/order"
	"github.com/tillwire/tillwire/internal/core/payment"
	"github.com/tillwire/tillwire/internal/engine"
	"github.com/tillwire/tillwire/internal/engine/metrics"
	"github.com/tillwire/tillwire/internal/provider"
	"github.com/tillwire/tillwire/internal/provider/endpoint"
	"github.com/tillwire/tillwire/internal/store"
)

// A Topic is the raw topic, for those who cannot wait for the outbox.
type Topic interface {
	// Copy returns once the broker has acknowledged a local event's copy.
	Copy(ctx context.Context, message event.Message) error
	Ping(ctx context.Context) error
}

// An Dependencies is what all desks share.
type Dependencies struct {
	Store   *store.Store
	Engine  *engine.Engine
	Metrics *metrics.Metrics
	Topic   Topic // needed only to answer calls
}

// A Service serves one endpoint. It is safe for concurrent use.
type Service struct {
	Dependencies
	name, source string
	dialogue     provider.Dialogue
}

// Services returns a desk for each endpoint whose provider asks questions, by the endpoint's name.
func (o Dependencies) Services(endpoints endpoint.Set) map[string]*Service {
	desks := map[string]*Service{}
	for name, e := range endpoints {
		if dialogue, ok := e.Adapter.(provider.Dialogue); ok {
			desks[name] = &Service{Dependencies: o, name: name, source: e.Source, dialogue: dialogue}
		}
	}
	return desks
}

// Decide implements [provider.Desk].
func (d *Service) Decide(ctx context.Context, payment, order string, decide provider.Decision) error {
	before, err := d.Store.Epoch(ctx)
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
	after, err := d.Store.Epoch(ctx)
	if err == nil && after.ID != before.ID {
		return engine.ErrCatchingUp
	}
	return err
}

// commit returns the event that tells the payment's transaction as it stands afterwards, if it has one.
func (d *Service) commit(ctx context.Context, paymentID, orderID string, decide provider.Decision) (standing *event.Event, err error) {
	result, err := d.Engine.ExecuteCall(ctx, payment.Key{Source: d.source, ID: paymentID}, orderID,
		func(view *order.View, t event.ProviderTxn, now time.Time) ([]event.Event, error) {
			standing = nil
			situation := d.situation(view, t, now)
			changed, err := decide(situation)
			if err != nil || changed == nil && !t.Known() {
				return nil, err
			}
			if changed != nil {
				t = *changed
				t.Revision = payment.NextRevision(t.Revision, now)
			}
			if standing, err = d.tell(paymentID, t, situation.Order); err != nil || changed == nil {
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

func (d *Service) situation(view *order.View, t event.ProviderTxn, now time.Time) provider.Situation {
	return provider.Situation{
		Now: now, Txn: t, Order: view.Order(t.Order),
		Reserved: view.Reserved(t.Order, now), ReservedElsewhere: view.ReservedElsewhere(t.Order, d.source, now),
	}
}

func (d *Service) tell(paymentID string, t event.ProviderTxn, o *order.Order) (*event.Event, error) {
	eventType, facts, err := d.dialogue.Tell(t)
	if err != nil {
		return nil, fmt.Errorf("transaction %q: %w", paymentID, err)
	}
	report := payment.Report{Payment: paymentID, Facts: append(facts, payment.OrderRef(t.Order))}
	return new(event.OfCall(d.source, eventType, d.name, report, t, o.Terms)), nil
}

// Consider implements [provider.Desk].
func (d *Service) Consider(ctx context.Context, orderID string) (situation provider.Situation, err error) {
	if err := d.Topic.Ping(ctx); err != nil {
		return situation, err
	}
	err = d.Engine.View(ctx, order.Scope{Orders: []string{orderID}}, func(view *order.View, now time.Time) {
		situation = d.situation(view, event.ProviderTxn{Order: orderID}, now)
	})
	return situation, err
}

// Find implements [provider.Desk].
func (d *Service) Find(ctx context.Context, paymentID string, number int32, orderID string) (string, error) {
	return d.Store.FindProviderTxn(ctx, payment.Key{Source: d.source, ID: paymentID}, number, orderID)
}

// Statement implements [provider.Desk].
func (d *Service) Statement(ctx context.Context, from, to time.Time, each func(string, event.ProviderTxn) error) error {
	if err := d.Engine.CheckRecovered(ctx); err != nil {
		return err
	}
	return d.Store.EachProviderTxn(ctx, d.source, from, to, each)
}

// Package synccall serves the calls of synchronous providers, such as Payme and Click, from committed state. Each
// call that changes something is a local event, under the same locks and rules as any webhook.
package synccall

import (
	"context"
	"fmt"
	"time"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/core/money"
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

// Dependencies are what all services share.
type Dependencies struct {
	Store   *store.Store
	Engine  *engine.Engine
	Metrics *metrics.Metrics
	Topic   Topic // needed only to answer calls
}

// A Service is the [provider.TxnStore] of one endpoint. It is safe for concurrent use.
type Service struct {
	Dependencies
	endpoint *endpoint.Endpoint
}

// Services returns a service for each synchronous endpoint, by the endpoint's name.
func (d Dependencies) Services(endpoints endpoint.Set) map[string]*Service {
	services := map[string]*Service{}
	for name, e := range endpoints {
		if e.Sync != nil {
			services[name] = &Service{d, e}
		}
	}
	return services
}

// Update implements [provider.TxnStore].
func (s *Service) Update(ctx context.Context, paymentID, orderID string, handle provider.CallHandler) (provider.Reply, error) {
	call, err := s.commit(ctx, paymentID, orderID, handle)
	if err != nil || call.latest == nil {
		return call.reply, err
	}
	// Also when nothing changed: the call that made the change may have failed before this point.
	message, err := engine.LocalCopy(call.latest)
	if err != nil {
		return provider.Reply{}, err
	}
	if err := s.Topic.Copy(ctx, message); err != nil {
		return provider.Reply{}, err
	}
	// If the database was restored before the copy arrived, it may since have replied differently.
	after, err := s.Store.Epoch(ctx)
	if err == nil && after.ID != call.epoch {
		err = engine.ErrRecovering
	}
	return call.reply, err
}

// An outcome is what a handler made of a call.
type outcome struct {
	reply   provider.Reply
	latest  *event.Event // reports the provider transaction as it now is; nil if the payment has none
	changed bool
	epoch   string // of the database, when it committed
}

func (s *Service) commit(ctx context.Context, paymentID, orderID string, handle provider.CallHandler) (outcome, error) {
	var last outcome // the engine may run its callback several times
	result, err := s.Engine.ExecuteCall(ctx, s.key(paymentID), orderID,
		func(view *order.View, t event.ProviderTxn, now time.Time) (_ []event.Event, err error) {
			last, err = s.run(handle, paymentID, view, t, now)
			if err != nil || !last.changed {
				return nil, err
			}
			return []event.Event{*last.latest}, nil
		})
	if err != nil {
		return outcome{}, err
	}
	s.Metrics.Observe(result.Entries)
	last.epoch = result.Epoch
	return last, nil
}

func (s *Service) run(handle provider.CallHandler, paymentID string, view *order.View, t event.ProviderTxn, now time.Time) (outcome, error) {
	terms := view.Order(t.Order).Terms
	changed, reply, err := handle(provider.CallState{Now: now, Txn: t, Order: s.summarise(view, t.Order, now)})
	if err != nil || changed == nil && !t.Known() {
		return outcome{reply: reply}, err
	}
	if changed != nil {
		t = *changed
		t.Revision = payment.NextRevision(t.Revision, now)
	}
	eventType, facts, err := s.endpoint.Sync.Facts(t)
	if err != nil {
		return outcome{}, fmt.Errorf("provider transaction %q: %w", paymentID, err)
	}
	report := payment.Report{Payment: paymentID, Facts: append(facts, payment.OrderRef(t.Order))}
	return outcome{reply: reply, latest: new(event.OfCall(s.endpoint.Source, eventType, s.endpoint.Name, report, t, terms)), changed: changed != nil}, nil
}

func (s *Service) summarise(view *order.View, orderID string, now time.Time) provider.Order {
	o := view.Order(orderID)
	summary := provider.Order{
		Registered: o.Registered(), Detail: o.Terms.Detail, NonRefundable: o.Terms.NonRefundable,
		Paid: o.Exists() && !o.Status.Unpaid(), Authorized: o.Status == order.Authorized, CancelledByShop: o.CancelledByShop(),
		Reserved: view.Reserved(orderID, now), ReservedElsewhere: view.ReservedElsewhere(orderID, s.endpoint.Source, now),
	}
	if o.Registered() {
		summary.Total = money.Amount{Units: *o.Amount, Currency: o.Currency}
	}
	return summary
}

// CheckOrder implements [provider.TxnStore].
func (s *Service) CheckOrder(ctx context.Context, orderID string) (summary provider.Order, err error) {
	if err := s.Topic.Ping(ctx); err != nil {
		return summary, err
	}
	err = s.Engine.View(ctx, order.Scope{Orders: []string{orderID}}, func(view *order.View, now time.Time) {
		summary = s.summarise(view, orderID, now)
	})
	return summary, err
}

// Find implements [provider.TxnStore].
func (s *Service) Find(ctx context.Context, paymentID string, number int32, orderID string) (string, error) {
	return s.Store.FindProviderTxn(ctx, s.key(paymentID), number, orderID)
}

// Each implements [provider.TxnStore].
func (s *Service) Each(ctx context.Context, from, to time.Time, visit func(string, event.ProviderTxn) error) error {
	if err := s.Engine.CheckRecovered(ctx); err != nil {
		return err
	}
	return s.Store.EachProviderTxn(ctx, s.endpoint.Source, from, to, visit)
}

func (s *Service) key(paymentID string) payment.Key {
	return payment.Key{Source: s.endpoint.Source, ID: paymentID}
}

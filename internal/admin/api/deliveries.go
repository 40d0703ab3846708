package api

import (
	"context"
	"strconv"
	"time"

	"github.com/tillwire/tillwire/internal/processor/delivery"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
	"github.com/tillwire/tillwire/pkg/orderstatus"
)

type listDeliveriesInput struct {
	Paging
	Destination string `query:"destination"`
	OrderID     string `query:"order_id"`
}

func (a *API) listDeliveries(ctx context.Context, in *listDeliveriesInput) (*response[admin.List[admin.Delivery]], error) {
	if !store.IsText(in.Destination) || !store.IsText(in.OrderID) {
		return nil, invalid("query", notText)
	}
	return list(in.Paging,
		func(page store.Page) ([]store.WaitingDelivery, error) {
			return a.Store.Deliveries(ctx, in.Destination, in.OrderID, page)
		},
		func(d store.WaitingDelivery) (admin.Delivery, cursor) {
			return deliveryView(d), cursor{d.PublishedAt, strconv.FormatInt(d.ID, 10)}
		})
}

func deliveryView(d store.WaitingDelivery) admin.Delivery {
	inUTC := func(at *time.Time) *time.Time {
		if at == nil {
			return nil
		}
		return new(at.UTC())
	}
	event, _ := orderstatus.Parse(d.Body) // it was parsed before it was stored
	return admin.Delivery{
		Destination: d.Destination, OrderID: d.OrderID, EventID: d.EventID, WebhookID: delivery.WebhookID(d.EventID), Type: d.Type,
		PublishedAt: d.PublishedAt.UTC(), Attempts: d.Attempts, LastStatus: d.LastStatus, LastAnswer: d.LastAnswer,
		Ship: event.Data.Ship, LastAttemptAt: inUTC(d.LastAttemptAt), NextAttemptAt: inUTC(d.NextAttemptAt),
	}
}

func (a *API) listDestinations(ctx context.Context, _ *struct{}) (*response[admin.List[admin.Destination]], error) {
	statuses, err := a.Delivery.Statuses(ctx)
	return &response[admin.List[admin.Destination]]{admin.List[admin.Destination]{Data: views(statuses, destinationView)}}, err
}

func destinationView(s delivery.Status) admin.Destination {
	return admin.Destination{
		Name: s.Name, State: string(s.State), Paused: s.Paused, Waiting: s.Waiting, Backlog: s.Backlog,
		OldestAt: s.Oldest.UTC(), Gap: s.Gap, GapAt: s.GapAt.UTC(),
		Actions: views(s.Actions, func(action store.DeliveryAction) admin.DeliveryAction {
			action.At = action.At.UTC()
			return admin.DeliveryAction(action)
		}),
	}
}

type destinationInput[Body admin.Retry | admin.Skip | admin.Remark] struct {
	Name string `path:"name"`
	Body Body
}

func (a *API) retryDeliveries(ctx context.Context, in *destinationInput[admin.Retry]) (*response[admin.DeliveryChange], error) {
	return a.act(ctx, in.Name, store.DeliveryAction{Action: store.RetryDeliveries, OrderID: in.Body.OrderID}, in.Body.Remark)
}

func (a *API) skipDelivery(ctx context.Context, in *destinationInput[admin.Skip]) (*response[admin.DeliveryChange], error) {
	return a.act(ctx, in.Name, store.DeliveryAction{Action: store.SkipDelivery, OrderID: in.Body.OrderID, EventID: in.Body.EventID}, in.Body.Remark)
}

// plainAction returns the handler of an action that names no event.
func (a *API) plainAction(action string) func(context.Context, *destinationInput[admin.Remark]) (*response[admin.DeliveryChange], error) {
	return func(ctx context.Context, in *destinationInput[admin.Remark]) (*response[admin.DeliveryChange], error) {
		return a.act(ctx, in.Name, store.DeliveryAction{Action: action}, in.Body)
	}
}

func (a *API) act(ctx context.Context, name string, action store.DeliveryAction, remark admin.Remark) (*response[admin.DeliveryChange], error) {
	who := author(ctx, remark)
	action.By, action.Note = who.By, who.Note
	if !store.IsText(name) {
		return nil, invalid("path.name", notText)
	}
	if !store.IsText(action.OrderID + action.EventID + action.By + action.Note) {
		return nil, invalid("body", notText)
	}
	events, err := a.ActOnDestination(ctx, name, action)
	return &response[admin.DeliveryChange]{admin.DeliveryChange{Destination: name, Events: events}}, err
}

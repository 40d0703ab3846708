package api

import (
	"context"
	"errors"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tillwire/tillwire/internal/core/event"
	"github.com/tillwire/tillwire/internal/store"
	"github.com/tillwire/tillwire/pkg/admin"
)

type listEventsInput struct {
	OrderPath
	Paging
}

func (a *API) listEvents(ctx context.Context, in *listEventsInput) (*response[admin.List[admin.Event]], error) {
	view, err := a.Store.Order(ctx, in.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, huma.Error404NotFound("the order is not registered, and no event has named it")
	} else if err != nil {
		return nil, err
	}
	return list(in.Paging,
		func(page store.Page) ([]event.Entry, error) { return a.Store.OrderEvents(ctx, view, page) },
		func(e event.Entry) (admin.Event, cursor) {
			return eventView(store.FoundEvent{Entry: e, OrderID: in.ID}), cursor{e.ReceivedAt, e.Source + " " + e.ID}
		})
}

type findEventsInput struct {
	EventID string `query:"event_id" required:"true"`
}

func (a *API) findEvents(ctx context.Context, in *findEventsInput) (*response[admin.List[admin.Event]], error) {
	if !store.IsText(in.EventID) {
		return nil, invalid("query.event_id", notText)
	}
	found, err := a.Store.FindEvents(ctx, in.EventID)
	return &response[admin.List[admin.Event]]{admin.List[admin.Event]{Data: views(found, eventView)}}, err
}

package main

import (
	"context"

	"github.com/tillwire/tillwire/pkg/admin"
)

type eventsCommand struct {
	List listEventsCommand `cmd:"" default:"withargs" help:"List an order's events, newest first."`
}

type listEventsCommand struct {
	paging
	Order string `arg:"" help:"The order's id."`
}

func (c *listEventsCommand) Run(ctx context.Context, s *session) error {
	return ask(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Event], error) {
		return api.Events(ctx, c.Order, c.page())
	}, eventLayout.printList)
}

var eventLayout = layout[admin.Event]{
	[]string{"RECEIVED", "SOURCE", "TYPE", "OUTCOME", "EVENT"},
	func(e admin.Event) []string {
		return []string{when(e.ReceivedAt), e.Source, e.Type, e.Outcome, e.EventID}
	},
}

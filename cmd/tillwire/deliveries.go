package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tillwire/tillwire/pkg/admin"
)

type deliveriesCommand struct {
	List         listDeliveriesCommand   `cmd:"" default:"withargs" help:"List the events that wait for a destination, newest first." example:"tillwire deliveries list --destination warehouse --order A-1001"`
	Destinations destinationsCommand     `cmd:"" help:"Show each destination's state, and what operators did to it." example:"tillwire deliveries destinations"`
	Retry        retryDeliveriesCommand  `cmd:"" help:"Try a destination's failed deliveries again now." example:"tillwire deliveries retry warehouse --order A-1001"`
	Skip         skipDeliveryCommand     `cmd:"" help:"Give one waiting event up, so that its order's later ones can go." example:"tillwire deliveries skip warehouse A-1001 A-1001:paid --note 'Shipped by hand'"`
	Pause        pauseDeliveriesCommand  `cmd:"" help:"Stop the requests to a destination. Its events wait." example:"tillwire deliveries pause warehouse --note 'Stocktaking'"`
	Resume       resumeDeliveriesCommand `cmd:"" help:"End a destination's pause." example:"tillwire deliveries resume warehouse"`
	Acknowledge  acknowledgeGapCommand   `cmd:"" help:"Clear a destination's gap, once you have dealt with the events that the topic lost." example:"tillwire deliveries acknowledge warehouse --note 'Orders compared'"`
}

type listDeliveriesCommand struct {
	paging
	Destination string `help:"Only this destination's."`
	Order       string `help:"Only this order's."`
}

func (c *listDeliveriesCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Delivery], error) {
		return api.Deliveries(ctx, admin.DeliveryFilter{Destination: c.Destination, OrderID: c.Order}, c.page())
	}, deliveryLayout.printList)
}

var deliveryLayout = layout[admin.Delivery]{
	[]string{"PUBLISHED", "DESTINATION", "ORDER", "EVENT", "TYPE", "ATTEMPTS", "NEXT", "LAST ANSWER"},
	func(d admin.Delivery) []string {
		next, answer := "after an earlier event", d.LastAnswer
		if d.NextAttemptAt != nil {
			next = when(*d.NextAttemptAt)
		}
		if d.Ship {
			d.Type += " (ship)"
		}
		if d.LastStatus != 0 {
			answer = fmt.Sprint(d.LastStatus, " ", answer)
		}
		return []string{when(d.PublishedAt), d.Destination, d.OrderID, d.EventID, d.Type, strconv.Itoa(d.Attempts), next, answer}
	},
}

type destinationsCommand struct{}

func (*destinationsCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.List[admin.Destination], error) {
		return api.Destinations(ctx)
	}, printDestinations)
}

var destinationLayout = layout[admin.Destination]{
	[]string{"DESTINATION", "STATE", "WAITING", "BACKLOG", "OLDEST", "GAP"},
	func(d admin.Destination) []string {
		oldest := "none"
		if !d.OldestAt.IsZero() {
			oldest = when(d.OldestAt)
		}
		return []string{d.Name, d.State, number(d.Waiting), number(d.Backlog), oldest, cmp.Or(d.Gap, "none")}
	},
}

func printDestinations(out io.Writer, list admin.List[admin.Destination]) {
	destinationLayout.printList(out, list)
	for _, d := range list.Data {
		layout[admin.DeliveryAction]{
			[]string{"DONE", "TO", "ACTION", "BY", "NOTE"},
			func(a admin.DeliveryAction) []string {
				return []string{when(a.At), d.Name, strings.TrimSpace(a.Action + " " + cmp.Or(a.EventID, a.OrderID)), a.By, a.Note}
			},
		}.printSection(out, d.Actions)
	}
}

// destinationArgs holds what every action on a destination takes.
type destinationArgs struct {
	Destination string `arg:"" help:"The destination's name in the config."`
	remarkFlags
}

// act runs an action that names no event, and says what now holds of the destination.
func (a destinationArgs) act(ctx context.Context, s *session, outcome string,
	action func(*admin.Client, context.Context, string, admin.Remark) (admin.DeliveryChange, error),
) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.DeliveryChange, error) {
		return action(api, ctx, a.Destination, a.remark(s))
	}, func(out io.Writer, done admin.DeliveryChange) {
		fmt.Fprintln(out, printable(done.Destination), outcome)
	})
}

type pauseDeliveriesCommand struct{ destinationArgs }

func (c *pauseDeliveriesCommand) Run(ctx context.Context, s *session) error {
	return c.act(ctx, s, "is being paused. `tillwire deliveries destinations` shows when its last request has ended.", (*admin.Client).PauseDestination)
}

type resumeDeliveriesCommand struct{ destinationArgs }

func (c *resumeDeliveriesCommand) Run(ctx context.Context, s *session) error {
	return c.act(ctx, s, "is resumed.", (*admin.Client).ResumeDestination)
}

type acknowledgeGapCommand struct{ destinationArgs }

func (c *acknowledgeGapCommand) Run(ctx context.Context, s *session) error {
	return c.act(ctx, s, "no longer shows a gap.", (*admin.Client).AcknowledgeGap)
}

type retryDeliveriesCommand struct {
	destinationArgs
	Order string `help:"Only this order's."`
}

func (c *retryDeliveriesCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.DeliveryChange, error) {
		return api.RetryDeliveries(ctx, c.Destination, admin.Retry{OrderID: c.Order, Remark: c.remark(s)})
	}, func(out io.Writer, done admin.DeliveryChange) {
		fmt.Fprintf(out, "Failed deliveries brought forward: %d.\n", done.Events)
	})
}

type skipDeliveryCommand struct {
	destinationArgs
	Order string `arg:"" help:"The order's id."`
	Event string `arg:"" help:"The event's id, as the list shows it."`
}

func (c *skipDeliveryCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.DeliveryChange, error) {
		return api.SkipDelivery(ctx, c.Destination, admin.Skip{OrderID: c.Order, EventID: c.Event, Remark: c.remark(s)})
	}, func(out io.Writer, done admin.DeliveryChange) {
		fmt.Fprintf(out, "%s will not get %s. The order's later events can go.\n", printable(done.Destination), printable(c.Event))
	})
}

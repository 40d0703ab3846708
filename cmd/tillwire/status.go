package main

import (
	"context"
	"io"

	"github.com/tillwire/tillwire/pkg/admin"
)

type statusCommand struct{}

func (*statusCommand) Run(ctx context.Context, s *session) error {
	return ask(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Status, error) { return api.Status(ctx) }, printStatus)
}

func printStatus(out io.Writer, status admin.Status) {
	printTable(out,
		[]string{"Records to apply", number(status.Backlog)},
		[]string{"Messages to publish", number(status.Outbox)},
		[]string{"Open reviews", number(status.OpenReviews)},
	)
	stopLayout.printSection(out, status.Stopped)
}

var stopLayout = layout[admin.Stop]{
	[]string{"STOPPED PARTITION", "OFFSET", "REASON", "DETAIL"},
	func(s admin.Stop) []string {
		return []string{number(int64(s.Partition)), number(s.Offset), s.Reason, s.Detail}
	},
}

package main

import (
	"context"
	"fmt"
	"io"

	"github.com/tillwire/tillwire/pkg/admin"
)

type statusCommand struct{}

func (*statusCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (statusReport, error) {
		status, err := api.Status(ctx)
		if err != nil || status.StatusTopicMissing { // destinations are measured against that topic
			return statusReport{Status: status}, err
		}
		destinations, err := api.Destinations(ctx)
		if err != nil { // the rest matters most when something is broken
			fmt.Fprintln(s.stderr, "The destinations could not be read:", printable(err.Error()))
		}
		return statusReport{status, destinations.Data}, nil
	}, printStatus)
}

type statusReport struct {
	admin.Status
	Destinations []admin.Destination `json:"destinations,omitempty"`
}

func printStatus(out io.Writer, status statusReport) {
	printTable(out,
		[]string{"Records to apply", number(status.Backlog)},
		[]string{"Messages to publish", number(status.Outbox)},
		[]string{"Messages parked", number(status.Parked)},
		[]string{"Records deferred", number(status.Deferred)},
		[]string{"Records in quarantine", number(status.Quarantined)},
		[]string{"Of those, acknowledged", number(status.Acknowledged)},
		[]string{"Open reviews", number(status.OpenReviews)},
		[]string{"Unattached payments", number(status.Unattached)},
	)
	if status.Unattached > 0 {
		fmt.Fprintln(out, "\nUnattached payments hold money that counts for no order. `tillwire payments` lists them.")
		for _, source := range status.UnattachedSources {
			fmt.Fprintln(out, source.LikelyCause)
		}
	}
	if status.CatchingUp {
		fmt.Fprintln(out, "\nThe database has lost commits, and is catching up from the topic.")
	}
	if status.StatusTopicMissing {
		fmt.Fprintln(out, "\nThe topic orders.status has been deleted, and its events wait in the outbox. Create it, or restart a processor.")
	}
	destinationLayout.printSection(out, status.Destinations)
	parkedLayout.printSection(out, status.OldestParked)
	if status.Parked > 0 {
		fmt.Fprintln(out, "\nFix the cause, and run `tillwire resend`.")
	}
	stopLayout.printSection(out, status.Stopped)
	if len(status.Stopped) > 0 {
		fmt.Fprintln(out, "\nFix the cause and restart the processors, or skip the records with `tillwire resume`.")
	}
}

var stopLayout = layout[admin.Stop]{
	[]string{"STOPPED PARTITION", "OFFSET", "REASON", "DETAIL"},
	func(s admin.Stop) []string {
		if s.Partition == admin.CatchUpPartition {
			return []string{"the catch-up", "", s.Reason, s.Detail}
		}
		return []string{number(int64(s.Partition)), number(s.Offset), s.Reason, s.Detail}
	},
}

var parkedLayout = layout[admin.ParkedMessage]{
	[]string{"PARKED", "REASON", "DETAIL"},
	func(m admin.ParkedMessage) []string { return []string{when(m.At), m.Reason, m.Detail} },
}

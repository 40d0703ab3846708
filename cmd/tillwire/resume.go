package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tillwire/tillwire/pkg/admin"
)

type resumeCommand struct {
	Partition *int32 `xor:"which" required:"" help:"The stopped partition, as 'tillwire status' lists it."`
	CatchUp   bool   `xor:"which" required:"" help:"A catch-up that cannot read the status topic back to the backup."`
	All       bool   `xor:"which" required:"" help:"Everything that is stopped."`
}

func (c *resumeCommand) Run(ctx context.Context, s *session) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	status, err := api.Status(ctx)
	if err != nil {
		return err
	}
	if c.CatchUp {
		c.Partition = new(int32(admin.CatchUpPartition))
	}
	var done []admin.Resumption
	for _, stop := range status.Stopped {
		if c.All || *c.Partition == stop.Partition {
			resumption, failed := api.Resume(ctx, stop)
			err = errors.Join(err, failed)
			if failed == nil {
				done = append(done, resumption)
			}
		}
	}
	if len(done) == 0 {
		return errors.Join(err, errors.New("no such partition is stopped; `tillwire status` lists those that are"))
	}
	return errors.Join(err, show(s, done, printResumptions))
}

func printResumptions(out io.Writer, done []admin.Resumption) {
	var lost, quarantined bool
	since := time.Now()
	for _, r := range done {
		if r.Partition == admin.CatchUpPartition {
			fmt.Fprintf(out, "The catch-up is resumed. It was stopped because %s.\n"+
				"An order that may not have been paid before the restore gets a review. When it has ended, run:\n  tillwire reviews\n", printable(r.Detail))
			continue
		}
		fmt.Fprintf(out, "Partition %d is resumed. It was stopped because %s.\n", r.Partition, printable(r.Detail))
		lost, quarantined = lost || r.Lost, quarantined || !r.Lost
		if r.Lost && r.Since.Before(since) {
			since = r.Since
		}
	}
	if quarantined {
		fmt.Fprintln(out, "\nThe records with that fault are being quarantined. If the fault can be fixed, then run:\n  tillwire replay --quarantined")
	}
	if !lost {
		return
	}
	from := since.Format(time.RFC3339)
	if since.IsZero() {
		from = "30d"
		fmt.Fprintln(out, "\nThis database has applied nothing from there, so the loss may go back to the first order.")
	} else {
		fmt.Fprintf(out, "\nWhat arrived from %s on may be lost.\n", from)
	}
	fmt.Fprintf(out, "Register the orders of that period again, which is harmless, and then query the providers:\n  tillwire reconcile --since %s\n"+
		"For providers without an API, have them resend their events, or compare with their statements.\n", from)
}

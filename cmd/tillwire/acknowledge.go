package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tillwire/tillwire/pkg/admin"
)

type acknowledgeCommand struct {
	Partition *int32 `and:"record" placeholder:"N" help:"With --offset, one record."`
	Offset    *int64 `and:"record" placeholder:"N" help:"The record's offset, as the rejections show it."`
	Reason    string `help:"Only the records of this reason, such as bad_seal."`
	Endpoint  string `help:"Only this endpoint's records."`
	All       bool   `help:"Every record in quarantine."`
	remarkFlags
}

func (c *acknowledgeCommand) Run(ctx context.Context, s *session) error {
	if narrowed := c.Partition != nil || c.Reason != "" || c.Endpoint != ""; narrowed == c.All {
		return errors.New("give either --all, or some of --partition with --offset, --reason and --endpoint")
	}
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Acknowledged, error) {
		return api.AcknowledgeQuarantined(ctx, admin.QuarantineSelection{
			Partition: c.Partition, Offset: c.Offset, Reason: c.Reason, Endpoint: c.Endpoint, All: c.All, Remark: c.remark(s),
		})
	}, printAcknowledged)
}

func printAcknowledged(out io.Writer, done admin.Acknowledged) {
	fmt.Fprintf(out, "Records acknowledged: %d.\n", done.Records)
	if done.Records == 0 {
		fmt.Fprintln(out, "None that matches waits for it. `tillwire rejections` lists the quarantine, with who has acknowledged what.")
	} else {
		fmt.Fprintln(out, "They stay in quarantine, and `tillwire replay --quarantined` still reads them.")
	}
}

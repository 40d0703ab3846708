package main

import (
	"context"
	"fmt"
	"io"

	"github.com/tillwire/tillwire/pkg/admin"
)

type resendCommand struct{}

func (*resendCommand) Run(ctx context.Context, s *session) error {
	return callAdmin(ctx, s, func(ctx context.Context, api *admin.Client) (admin.Resent, error) { return api.Resend(ctx) }, printResent)
}

func printResent(out io.Writer, resent admin.Resent) {
	fmt.Fprintf(out, "Parked messages handed back to the outbox: %d.\n", resent.Messages)
	if resent.Messages > 0 {
		fmt.Fprintln(out, "Any that the broker still refuses will be parked again, and `tillwire status` will list it.")
	}
}

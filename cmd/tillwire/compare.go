package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tillwire/tillwire/internal/tool/compare"
)

type compareCommand struct {
	File string `arg:"" help:"A CSV file from the other system: order_id,status, and optionally captured,refunded."`
	All  bool   `help:"Also list the orders that the file lacks."`
}

func (c *compareCommand) Run(ctx context.Context, s *session) error {
	api, err := s.admin()
	if err != nil {
		return err
	}
	text, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer text.Close()
	result, err := compare.Run(ctx, api, text, c.All)
	if err != nil {
		return fmt.Errorf("cannot compare %s:\n%w", c.File, err)
	}
	if err := show(s, result, printComparison); err != nil || len(result.Differences) == 0 {
		return err
	}
	return fmt.Errorf("orders that differ: %d", len(result.Differences))
}

func printComparison(out io.Writer, result compare.Result) {
	fmt.Fprintf(out, "Orders in the file: %d. Differences: %d.\n", result.Compared, len(result.Differences))
	printIgnoredColumns(out, result.IgnoredColumns)
	layout[compare.Difference]{[]string{"ORDER", "PROBLEM", "IN THE FILE", "IN TILLWIRE"}, func(d compare.Difference) []string {
		return []string{d.OrderID, d.Problem, describeState(d.There), describeState(d.Here)}
	}}.printSection(out, result.Differences)
}

func describeState(state *compare.State) string {
	if state == nil {
		return "none"
	}
	text := state.Status
	if state.Captured != nil {
		text += ", " + number(*state.Captured) + " captured"
	}
	if state.Refunded != nil {
		text += ", " + number(*state.Refunded) + " refunded"
	}
	return text
}

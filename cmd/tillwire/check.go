package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tillwire/tillwire/internal/tool/check"
)

type checkCommand struct {
	Service string        `enum:"both,ingest,processor" default:"both" help:"Check only what one service needs: ingest or processor."`
	Offline bool          `help:"Connect to no server and no provider."`
	Strict  bool          `help:"Fail on warnings too."`
	Timeout time.Duration `default:"15s" help:"How long to wait for the servers."`
}

type checkResult struct {
	OK       bool            `json:"ok"`
	Problems int             `json:"problems"`
	Warnings int             `json:"warnings"`
	Findings []check.Finding `json:"findings"`
}

func (c *checkCommand) Run(ctx context.Context, s *session) error {
	if c.Timeout <= 0 {
		return errors.New("--timeout must be above zero")
	}
	result := checkResult{Findings: check.Run(ctx, check.Options{
		ConfigFile: s.configFile(), Env: s.env(), Ingest: c.Service != "processor", Processor: c.Service != "ingest",
		Offline: c.Offline, Timeout: c.Timeout,
	})}
	for _, finding := range result.Findings {
		switch finding.Level {
		case check.Problem:
			result.Problems++
		case check.Warning:
			result.Warnings++
		case check.OK, check.Skipped:
		}
	}
	result.OK = result.Problems == 0 && (result.Warnings == 0 || !c.Strict)
	if err := show(s, result, printCheckResult); err != nil || result.OK {
		return err
	}
	return errors.New("the check failed")
}

func printCheckResult(out io.Writer, result checkResult) {
	var rows [][]string
	for _, f := range result.Findings {
		rows = append(rows, []string{string(f.Level), f.Area, f.Subject, f.Detail})
		if f.Fix != "" {
			rows = append(rows, []string{"", "", "", "→ " + f.Fix})
		}
	}
	printTable(out, rows...)
	fmt.Fprintf(out, "\nProblems: %d. Warnings: %d.\n", result.Problems, result.Warnings)
}
